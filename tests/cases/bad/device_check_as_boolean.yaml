# expect: line 3: False
- func: _foreach_ripple(Tensor[] self) -> Tensor[]
  device_check: False
