# expect: line 4: ripple_dim
- func: ripple.dim(Tensor self, int dim) -> Tensor

- func: ripple_dim(Tensor self) -> Tensor
