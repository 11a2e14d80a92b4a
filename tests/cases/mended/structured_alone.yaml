# mended
- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True

- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out
