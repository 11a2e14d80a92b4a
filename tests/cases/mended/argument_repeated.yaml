# mended
- func: ripple(Tensor self, int dim, int dim2) -> Tensor
