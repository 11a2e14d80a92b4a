# expect: line 4: AutogradCPU
- func: ripple(Tensor self) -> Tensor
  dispatch:
    AutogradCPU: ripple
