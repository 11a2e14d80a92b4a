# mended
- func: ripple(Tensor self, Tensor bias, int dim) -> Tensor
