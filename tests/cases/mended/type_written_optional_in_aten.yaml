# mended
- func: ripple(Tensor self, Tensor(a!) state) -> ()
