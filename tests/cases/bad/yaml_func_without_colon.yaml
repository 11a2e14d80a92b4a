# expect: line 2: func
- func ripple(Tensor self) -> Tensor
  variants: method
