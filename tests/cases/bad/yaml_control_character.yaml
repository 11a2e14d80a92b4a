# expect: line 3: U+001B
- func: ripple(Tensor self) -> Tensor
  variants: method
