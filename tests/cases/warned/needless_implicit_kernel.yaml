# expect: line 3: only CompositeImplicitAutograd
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CompositeImplicitAutograd: ripple
