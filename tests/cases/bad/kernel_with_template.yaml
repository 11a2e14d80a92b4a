# expect: line 4: ripple<float>
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple<float>
