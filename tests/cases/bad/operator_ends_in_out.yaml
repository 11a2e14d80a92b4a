# expect: line 2: ripple_out
- func: ripple_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
