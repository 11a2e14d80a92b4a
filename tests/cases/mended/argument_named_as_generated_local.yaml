# mended
- func: ripple(Tensor self, Tensor result) -> Tensor
