# expect: line 4: ripple_cpu()
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple_cpu()
