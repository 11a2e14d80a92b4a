# expect: line 4: ripple
- func: ripple(Tensor self) -> Tensor

- func: ripple(Tensor self, int dim) -> Tensor
