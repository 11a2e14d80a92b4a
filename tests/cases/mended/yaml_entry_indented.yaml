# mended
- func: ripple(Tensor self) -> Tensor

- func: crest(Tensor self) -> Tensor

- func: braid(Tensor self) -> Tensor
