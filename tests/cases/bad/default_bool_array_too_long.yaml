# expect: line 2: mask
- func: ripple(Tensor self, bool[1] mask=[True,True]) -> Tensor
