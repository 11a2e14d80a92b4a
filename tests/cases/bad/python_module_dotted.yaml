# expect: line 3: torch.nn
- func: ripple(Tensor self) -> Tensor
  python_module: torch.nn
