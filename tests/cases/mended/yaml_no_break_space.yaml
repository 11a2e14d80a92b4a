# mended
- func: ripple(Tensor self) -> Tensor
  variants: method
