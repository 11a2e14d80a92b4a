# expect: line 4: variants
- func: ripple(Tensor self) -> Tensor
  variants: function
  variants: method
