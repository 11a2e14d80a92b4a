# expect: line 3: core pointwise
- func: ripple(Tensor self) -> Tensor
  tags: [core pointwise]
