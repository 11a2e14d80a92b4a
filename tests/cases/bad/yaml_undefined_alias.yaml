# expect: line 6: *commom
- func: ripple(Tensor self) -> Tensor
  tags: &common [core]

- func: braid(Tensor self) -> Tensor
  tags: *commom
