# expect: line 2: dim
- func: ripple(Tensor self, int(a) dim) -> Tensor
