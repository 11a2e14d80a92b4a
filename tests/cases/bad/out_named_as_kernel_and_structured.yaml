# expect: line 5: glaze_out
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- func: glaze_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
