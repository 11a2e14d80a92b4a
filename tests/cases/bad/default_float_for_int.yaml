# expect: line 2: 1.5
- func: ripple(Tensor self, int steps=1.5) -> Tensor
