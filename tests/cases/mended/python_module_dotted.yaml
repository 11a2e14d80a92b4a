# mended
- func: ripple(Tensor self) -> Tensor
  python_module: nn
