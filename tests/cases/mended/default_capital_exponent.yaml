# mended
- func: ripple(Tensor self, Scalar limit=1e3) -> Tensor
