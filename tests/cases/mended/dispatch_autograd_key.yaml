# mended
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple
