# expect: line 2: \d
- func: ripple(Tensor self, str pattern="\d") -> Tensor
