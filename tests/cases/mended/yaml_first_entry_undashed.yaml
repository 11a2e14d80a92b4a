# mended
- func: ripple(Tensor self) -> Tensor
  variants: method

- func: braid(Tensor self) -> Tensor
