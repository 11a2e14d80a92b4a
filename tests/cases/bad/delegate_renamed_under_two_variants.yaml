# expect: line 3: glaze.out
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- func: glaze_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: glaze.out

- func: glaze.Tensor_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
