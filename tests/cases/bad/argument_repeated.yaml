# expect: line 2: dim
- func: ripple(Tensor self, int dim, int dim) -> Tensor
