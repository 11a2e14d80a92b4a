# mended
- func: ripple(Tensor self) -> Tensor
  variants: method
  dispatch:
    CPU: ripple_cpu

- func: braid(Tensor self) -> Tensor
  variants: method
  dispatch:
    CPU: braid_cpu
