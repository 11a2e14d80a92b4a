# mended
- func: ripple_like(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutograd: ripple_like
