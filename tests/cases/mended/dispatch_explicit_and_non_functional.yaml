# mended
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutograd: ripple
