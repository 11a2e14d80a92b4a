# expect: line 2: new
- func: ripple(Tensor self, Tensor new) -> Tensor
