# mended
- func: ripple(Tensor self) -> Tensor
  variants: function, method
