# expect: line 5: CUDA
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU, CUDA: ripple
    CUDA: ripple_gpu
