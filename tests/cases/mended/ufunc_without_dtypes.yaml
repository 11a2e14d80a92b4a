# mended
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  ufunc_inner_loop:
    Generic: glaze (Floating)
