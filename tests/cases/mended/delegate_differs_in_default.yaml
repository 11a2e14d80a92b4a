# mended
- func: glaze(Tensor self, float rate=0.5) -> Tensor
  structured_delegate: glaze.out

- func: glaze_(Tensor(a!) self, float rate=0.5) -> Tensor(a!)
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, float rate=0.5, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
