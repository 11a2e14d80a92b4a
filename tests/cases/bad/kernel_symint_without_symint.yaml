# expect: line 4: ripple_symint
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple_symint
