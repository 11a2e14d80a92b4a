# mended
- func: ripple(Tensor self) -> Tensor

- func: aten::ripple.dim(Tensor self, int dim) -> Tensor
