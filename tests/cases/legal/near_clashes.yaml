- func: ripple(Tensor self) -> Tensor

# Only a structured operator has a header of this name.
- func: ripple_meta(Tensor self) -> Tensor

- func: indexing(Tensor self) -> Tensor
  variants: method

- func: hop.int(Tensor self, int steps, Tensor base, Tensor options) -> Tensor

- func: hop.maybe(Tensor self, int? steps) -> Tensor

- func: mask.two(Tensor self, bool[2] wanted) -> Tensor

- func: mask.three(Tensor self, bool[3] wanted) -> Tensor
