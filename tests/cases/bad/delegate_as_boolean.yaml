# expect: line 3: True
- func: glaze(Tensor self) -> Tensor
  structured_delegate: True

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glaze_out
