# expect: line 8: measure
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: measure

- func: crest(Tensor self) -> int
  dispatch:
    CPU: measure
