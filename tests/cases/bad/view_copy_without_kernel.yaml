# expect: line 6: CompositeExplicitAutogradNonFunctional
- func: peel(Tensor(a) self) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peel

- func: peel_copy(Tensor self) -> Tensor
  tags: view_copy
