# expect: line 4: True
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: True
