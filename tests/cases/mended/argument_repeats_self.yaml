# mended
- func: ripple(Tensor self, Tensor other) -> Tensor
