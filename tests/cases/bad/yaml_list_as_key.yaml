# expect: line 4: key
- func: ripple(Tensor self) -> Tensor
  dispatch:
    [CPU, CUDA]: ripple
