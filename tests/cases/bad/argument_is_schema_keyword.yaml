# expect: line 2: Ellipsis
- func: ripple(Tensor self, bool Ellipsis) -> Tensor
