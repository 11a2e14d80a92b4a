# expect: line 3: glaze_out
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze_out

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glaze_out
