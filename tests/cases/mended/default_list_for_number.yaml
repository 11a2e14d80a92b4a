# mended
- func: ripple(Tensor self, int dim=0) -> Tensor
