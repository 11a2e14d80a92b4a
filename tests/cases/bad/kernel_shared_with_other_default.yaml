# expect: line 8: measure
- func: ripple(Tensor self, int dim=0) -> Tensor
  dispatch:
    CPU: measure

- func: crest(Tensor self, int dim=1) -> Tensor
  dispatch:
    CUDA: measure
