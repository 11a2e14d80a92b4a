# expect: line 6: view_copy
- func: peel(Tensor(a) self) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peel

- func: peel_copy(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: peel_copy
