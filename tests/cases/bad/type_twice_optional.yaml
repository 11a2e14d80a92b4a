# expect: line 2: int??
- func: ripple(Tensor self, int?? dim) -> Tensor
