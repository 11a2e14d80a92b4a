# expect: line 4: CPU
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU, CPU: ripple
