# expect: line 4: at::native::ripple
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: at::native::ripple
