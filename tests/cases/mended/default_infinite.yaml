# mended
- func: ripple(Tensor self, float limit=1e308) -> Tensor
