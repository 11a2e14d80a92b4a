# mended
- func: ripple(Tensor self, int mask=16) -> Tensor
