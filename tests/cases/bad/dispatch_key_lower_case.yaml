# expect: line 4: cuda
- func: ripple(Tensor self) -> Tensor
  dispatch:
    cuda: ripple_cuda
