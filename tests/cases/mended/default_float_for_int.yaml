# mended
- func: ripple(Tensor self, int steps=1) -> Tensor
