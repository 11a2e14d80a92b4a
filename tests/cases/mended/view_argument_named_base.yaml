# mended
- func: peel(Tensor(a) self, int depth) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peel

- func: peel_copy(Tensor self, int depth) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: peel_copy
  tags: view_copy
