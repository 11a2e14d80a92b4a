# mended
- func: ripple(Tensor self) -> Tensor
  tags: [core, pointwise]

- func: braid(Tensor self) -> Tensor
