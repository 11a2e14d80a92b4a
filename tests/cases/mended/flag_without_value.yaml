# mended
- func: ripple(Tensor self) -> Tensor
  device_guard: False
