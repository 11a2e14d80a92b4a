# expect: line 2: steps
- func: ripple(Tensor self, int steps="1") -> Tensor
