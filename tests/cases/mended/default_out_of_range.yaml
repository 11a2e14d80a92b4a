# mended
- func: ripple(Tensor self, float limit=1e99) -> Tensor
