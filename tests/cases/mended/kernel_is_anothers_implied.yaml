# mended
- func: ripple(Tensor self) -> Tensor

- func: crest(Tensor self) -> (Tensor, Tensor)
  dispatch:
    CPU: crest
