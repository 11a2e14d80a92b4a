# expect: line 4: null
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: null
