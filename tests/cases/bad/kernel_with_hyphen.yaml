# expect: line 4: ripple-cpu
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple-cpu
