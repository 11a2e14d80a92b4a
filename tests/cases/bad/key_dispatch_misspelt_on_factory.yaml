# expect: line 3: dispatc
- func: ripple_like(Tensor self) -> Tensor
  dispatc:
    CompositeExplicitAutograd: ripple_like
