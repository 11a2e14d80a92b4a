# mended
- func: ripple(Tensor self) -> Tensor
  variants: function
  python_module: nn
