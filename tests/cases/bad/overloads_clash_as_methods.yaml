# expect: line 5: ripple.flipped
- func: ripple(Tensor self, int dim) -> Tensor
  variants: method

- func: ripple.flipped(int dim, Tensor self) -> Tensor
  variants: method
