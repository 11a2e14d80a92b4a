# expect: line 4: ripple.axis
- func: ripple.dim(Tensor self, int dim) -> Tensor

- func: ripple.axis(Tensor self, int axis) -> Tensor
