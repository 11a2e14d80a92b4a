# mended
- func: ripple.dim(Tensor self, int dim) -> Tensor

- func: ripple_dims(Tensor self) -> Tensor
