# expect: line 3: glaze.out
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out
