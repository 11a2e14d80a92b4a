# expect: line 4: 2d_ripple
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: 2d_ripple
