# expect: line 2: double
- func: ripple(Tensor self, double rate=0.5) -> Tensor
