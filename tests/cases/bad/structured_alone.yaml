# expect: line 3: glaze.out
- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
