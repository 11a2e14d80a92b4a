# mended
- func: ripple(Tensor self, int dim=0, *, float scale=1) -> Tensor
