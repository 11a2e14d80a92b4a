# expect: line 2: tensor
- func: ripple(tensor self) -> Tensor
  variants: method
