# expect: line 3: func
- func: ripple(Tensor self) -> Tensor
  func: ripple(Tensor self) -> Tensor
