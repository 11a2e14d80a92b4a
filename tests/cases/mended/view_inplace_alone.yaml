# mended
- func: peel_(Tensor(a!) self) -> Tensor(a!)
  tags: inplace_view

- func: peel(Tensor(a) self) -> Tensor(a)
