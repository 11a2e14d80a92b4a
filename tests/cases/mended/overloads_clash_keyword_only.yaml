# mended
- func: ripple(Tensor self, int dim) -> Tensor

- func: ripple_named(Tensor self, *, int dim) -> Tensor
