# expect: line 2: ripple.out
- func: ripple(Tensor self) -> Tensor
  dispatch:
    CPU: ripple_cpu
  autogen: ripple.out

- func: ripple.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
