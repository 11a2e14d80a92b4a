# expect: line 4: manual_kernel_registration
- func: ripple(Tensor self) -> Tensor
  manual_kernel_registration: True
  dispatch:
    CPU: ripple_cpu
