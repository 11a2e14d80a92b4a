# expect: line 4: ripplé
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripplé
