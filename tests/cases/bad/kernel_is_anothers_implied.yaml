# expect: line 6: ripple
- func: ripple(Tensor self) -> Tensor

- func: crest(Tensor self) -> (Tensor, Tensor)
  dispatch:
    CPU: ripple
