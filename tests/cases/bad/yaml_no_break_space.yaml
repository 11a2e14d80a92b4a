# expect: line 2: U+00A0
- func: ripple(Tensor self) -> Tensor
  variants: method
