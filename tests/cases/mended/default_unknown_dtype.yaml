# mended
- func: ripple(Tensor self, ScalarType dtype=float) -> Tensor
