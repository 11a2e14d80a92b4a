# expect: line 4: dispatch
- func: ripple(Tensor self) -> Tensor
  dispatch:
    - CPU: ripple_cpu
