# expect: line 3: self
- func: ripple(Tensor[] self) -> Tensor
  variants: method
