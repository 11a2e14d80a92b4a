# expect: line 2: self
- func: ripple(Tensor self, Tensor self) -> Tensor
