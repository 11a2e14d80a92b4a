# expect: line 5: ripple.otu
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple
  autogen: ripple.otu
