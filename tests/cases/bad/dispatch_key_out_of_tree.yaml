# expect: line 4: XLA
- func: ripple(Tensor self) -> Tensor
  dispatch:
    XLA: ripple
