# mended
- func: ripple.dim(Tensor self, int dim) -> Tensor

- func: ripple.axis(Tensor self, float axis) -> Tensor
