# mended
- func: ripple(Tensor self, Tensor[] others) -> Tensor
