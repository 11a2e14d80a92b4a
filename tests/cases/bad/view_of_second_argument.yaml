# expect: line 2: peel
- func: peel(Tensor self, Tensor(a) other) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peel
