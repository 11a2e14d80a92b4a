# expect: line 2: bias
- func: ripple(Tensor self, Tensor bias=0, int dim) -> Tensor
