# expect: line 3: inplace_view
- func: peel(Tensor(a) self) -> Tensor(a)
  tags: inplace_view
