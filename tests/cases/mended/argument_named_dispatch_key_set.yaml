# mended
- func: ripple(Tensor self, int keys) -> Tensor
