# expect: line 11: glaze.out
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glaze_out

- func: braid(Tensor self) -> Tensor
  structured_delegate: glaze.out
