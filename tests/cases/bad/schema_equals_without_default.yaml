# expect: line 2: default
- func: ripple(Tensor self, int dim=) -> Tensor
