# mended
- func: peel(Tensor(a) self) -> Tensor(a)
  tags: core
