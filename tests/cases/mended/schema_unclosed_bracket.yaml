# mended
- func: ripple(Tensor self, int[2] size) -> Tensor
