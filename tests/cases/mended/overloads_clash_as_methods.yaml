# mended
- func: ripple(Tensor self, int dim) -> Tensor
  variants: method

- func: ripple.flipped(int dim, Tensor self) -> Tensor
