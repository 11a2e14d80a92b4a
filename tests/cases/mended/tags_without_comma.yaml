# mended
- func: ripple(Tensor self) -> Tensor
  tags: [core, pointwise]
