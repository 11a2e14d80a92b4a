# expect: line 2: device_check
- func: _foreach_ripple(Tensor[] self) -> Tensor[]
