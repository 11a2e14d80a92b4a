# mended
- func: mylib::ripple(Tensor self, Tensor(a!)? state) -> ()
