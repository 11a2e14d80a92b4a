# expect: line 3: CPU
- func: ripple(Tensor self) -> Tensor
  dispatch: CPU: ripple_cpu
