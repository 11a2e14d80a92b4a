# expect: line 5: variants
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple_cpu
    variants: function, method
