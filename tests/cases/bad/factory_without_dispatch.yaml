# expect: line 2: ripple_like
- func: ripple_like(Tensor self) -> Tensor
