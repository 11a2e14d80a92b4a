# expect: line 8: Meta
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    Meta: glaze_out
