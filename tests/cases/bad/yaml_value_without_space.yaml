# expect: line 3: variants
- func: ripple(Tensor self) -> Tensor
  variants:method
