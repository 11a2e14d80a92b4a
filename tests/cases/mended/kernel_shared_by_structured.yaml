# mended
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glaze_out

- func: braid(Tensor self, int dim) -> Tensor
  structured_delegate: braid.out

- func: braid.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: braid_out
