# expect: line 3: function method
- func: ripple(Tensor self) -> Tensor
  variants: function method
