# mended
- func: ripple(Tensor self) -> Tensor
  manual_kernel_registration: True
