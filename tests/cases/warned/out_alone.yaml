# expect: line 2: ripple.out
- func: ripple.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: ripple
