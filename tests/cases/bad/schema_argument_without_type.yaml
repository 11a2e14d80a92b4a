# expect: line 2: dim
- func: ripple(Tensor self, dim=0) -> Tensor
