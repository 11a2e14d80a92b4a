# mended
- func: quench(Tensor self, Tensor(a!) state) -> ()
