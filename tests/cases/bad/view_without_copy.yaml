# expect: line 2: peel_copy
- func: peel(Tensor(a) self) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peel
