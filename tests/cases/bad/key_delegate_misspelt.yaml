# expect: line 3: structured-delegate
- func: glaze(Tensor self) -> Tensor
  structured-delegate: glaze.out

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glaze_out
