- func: ripple(Tensor self, SymInt n) -> Tensor
  dispatch:
    CompositeImplicitAutograd: ripple_symint
