# expect: line 4: ripple.named
- func: ripple(Tensor self, int dim) -> Tensor

- func: ripple.named(Tensor self, *, int dim) -> Tensor
