# expect: line 4: CPU CUDA
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU CUDA: ripple
