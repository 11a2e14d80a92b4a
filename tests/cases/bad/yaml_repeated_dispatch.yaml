# expect: line 5: dispatch
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple_cpu
  dispatch:
    CUDA: ripple_cuda
