# mended
- func: _foreach_ripple(Tensor[] self) -> Tensor[]
  device_check: NoCheck
