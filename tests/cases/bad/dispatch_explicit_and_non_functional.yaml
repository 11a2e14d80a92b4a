# expect: line 5: CompositeExplicitAutogradNonFunctional
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutograd: ripple
    CompositeExplicitAutogradNonFunctional: ripple
