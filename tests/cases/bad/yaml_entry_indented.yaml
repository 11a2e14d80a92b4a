# expect: line 6: indented
- func: ripple(Tensor self) -> Tensor

- func: crest(Tensor self) -> Tensor

 - func: braid(Tensor self) -> Tensor
