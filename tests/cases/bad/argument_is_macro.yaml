# expect: line 2: NULL
- func: ripple(Tensor self, int NULL) -> Tensor
