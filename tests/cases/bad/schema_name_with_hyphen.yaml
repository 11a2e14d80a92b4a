# expect: line 2: -
- func: ripple-fast(Tensor self) -> Tensor
