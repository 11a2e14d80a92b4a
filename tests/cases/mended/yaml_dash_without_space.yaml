# mended
- func: ripple(Tensor self) -> Tensor

- func: braid(Tensor self) -> Tensor
  variants: method
