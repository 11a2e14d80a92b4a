# expect: line 3: python_module
- func: ripple(Tensor self) -> Tensor
  variants: method
  python_module: nn
