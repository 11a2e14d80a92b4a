# mended
- func: mylib::ripple(Tensor self, float rate) -> Tensor
