# expect: line 3: ]
- func: ripple(Tensor self) -> Tensor
  tags: [core]]
