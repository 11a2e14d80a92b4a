# expect: line 3: dispatch
- func: ripple(Tensor self) -> Tensor
  dispatch
    CPU: ripple_cpu
