# mended
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple_cpu
  autogen: ripple.out

- func: ripple.dim_out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
