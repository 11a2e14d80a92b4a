# expect: line 4: delete
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: delete
