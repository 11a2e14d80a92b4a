# mended
- func: ripple(Tensor self) -> Tensor

- func: ripple.dim(Tensor self, int dim) -> Tensor
