# expect: line 5: ripple.out
- func: ripple(Tensor self, Tensor out) -> Tensor
  dispatch:
    CPU: ripple
  autogen: ripple.out
