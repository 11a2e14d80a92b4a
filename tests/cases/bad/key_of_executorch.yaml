# expect: line 3: ExecuTorch
- func: ripple(Tensor self) -> Tensor
  kernels:
    - kernel_name: ripple
