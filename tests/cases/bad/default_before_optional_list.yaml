# expect: line 2: dims
- func: ripple(Tensor self, int dim=0, int[]? dims) -> Tensor
