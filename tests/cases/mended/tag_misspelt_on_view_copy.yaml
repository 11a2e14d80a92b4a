# mended
- func: peel(Tensor(a) self) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peel

- func: peel_copy(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: peel_copy
  tags: view_copy
