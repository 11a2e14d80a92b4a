# mended
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out
  dispatch:
    SparseCPU, SparseCUDA: glaze

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glaze_out
