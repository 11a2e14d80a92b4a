# expect: line 2: dims
- func: ripple(Tensor self, int[]? dims=[0]) -> Tensor
