# expect: line 3: ripple_cpu
- func: ripple(Tensor self) -> Tensor
  dispatch: ripple_cpu
