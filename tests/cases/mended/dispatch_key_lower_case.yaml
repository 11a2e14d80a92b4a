# mended
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CUDA: ripple_cuda
