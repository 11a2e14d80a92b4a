# expect: line 4: private::ripple
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: private::ripple
