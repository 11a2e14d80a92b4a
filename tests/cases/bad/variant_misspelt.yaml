# expect: line 3: methods
- func: ripple(Tensor self) -> Tensor
  variants: function, methods
