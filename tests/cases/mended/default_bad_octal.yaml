# mended
- func: ripple(Tensor self, int month=9) -> Tensor
