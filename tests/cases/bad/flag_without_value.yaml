# expect: line 3: device_guard
- func: ripple(Tensor self) -> Tensor
  device_guard:
