- func: ripple(Tensor self, int dim=0) -> Tensor
  dispatch:
    CPU, CUDA: measure

- func: ripple.rate(Tensor self, float rate) -> int
  dispatch:
    CPU: measure

- func: crest(Tensor self, int dim) -> Tensor
  dispatch:
    CPU: measure
    CUDA: other::measure
