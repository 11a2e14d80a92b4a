# expect: line 3: Variants
- func: ripple(Tensor self) -> Tensor
  Variants: method
