- func: peel(Tensor(a) self, int base) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peel

- func: peel_copy(Tensor self, int base) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: peel_copy
  tags: view_copy
