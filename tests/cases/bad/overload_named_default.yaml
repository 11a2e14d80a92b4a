# expect: line 2: default
- func: ripple.default(Tensor self) -> Tensor
