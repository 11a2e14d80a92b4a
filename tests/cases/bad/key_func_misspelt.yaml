# expect: line 5: fnuc
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- fnuc: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
