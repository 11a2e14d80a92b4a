# expect: line 3: peel
- func: peel_(Tensor(a!) self) -> Tensor(a!)
  tags: inplace_view
