# expect: line 3: dim
- func: glaze(Tensor self, int dim) -> Tensor
  structured_delegate: glaze.out

- func: glaze_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glaze_out
