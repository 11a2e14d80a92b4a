# expect: line 3: glaze.otu
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.otu

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glaze_out
