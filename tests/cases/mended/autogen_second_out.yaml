# mended
- func: ripple(Tensor self, Tensor other) -> Tensor
  dispatch:
    CPU: ripple
  autogen: ripple.out
