# expect: line 2: scale
- func: ripple(Tensor self, int dim=0, *, float scale) -> Tensor
