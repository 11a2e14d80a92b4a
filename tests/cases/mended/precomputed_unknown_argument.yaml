# mended
- func: glaze(Tensor self, int dim) -> Tensor
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  precomputed:
    - dim -> int axis
