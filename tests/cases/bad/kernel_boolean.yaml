# expect: line 4: no
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: no
