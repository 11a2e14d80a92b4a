# expect: line 8: CompositeExplicitAutogradNonFunctionl
- func: peel(Tensor(a) self) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peel

- func: peel_copy(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctionl: peel_copy
  tags: view_copy
