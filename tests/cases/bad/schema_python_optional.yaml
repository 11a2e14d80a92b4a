# expect: line 2: Optional
- func: ripple(Tensor self, Optional[Tensor] mask) -> Tensor
