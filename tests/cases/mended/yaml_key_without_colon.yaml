# mended
- func: ripple(Tensor self) -> Tensor
  variants: method
  device_guard: False
