# mended
- func: ripple(Tensor self, int? dim) -> Tensor
