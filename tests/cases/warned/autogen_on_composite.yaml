# expect: line 3: ripple.out
- func: ripple(Tensor self) -> Tensor
  autogen: ripple.out
