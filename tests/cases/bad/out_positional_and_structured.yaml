# expect: line 5: keyword
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, Tensor(a!) out) -> Tensor(a!)
  structured: True
