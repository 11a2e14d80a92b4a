# mended
- func: ripple(Tensor self, float rate=0.5) -> Tensor
