# mended
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU, CUDA: ripple
    MPS: ripple_gpu
