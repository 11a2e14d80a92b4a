# mended
- func: ripple(Tensor self, bool[3] mask) -> Tensor
