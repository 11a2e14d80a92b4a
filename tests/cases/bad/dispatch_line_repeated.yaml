# expect: line 5: CPU
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple
    CPU: ripple_gpu
