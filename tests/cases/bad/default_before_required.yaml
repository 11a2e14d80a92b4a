# expect: line 2: other
- func: ripple(Tensor self, int dim=0, Tensor other) -> Tensor
