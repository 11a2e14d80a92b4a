# mended
- func: ripple.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: ripple_out

- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple
