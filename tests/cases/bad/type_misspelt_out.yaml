# expect: line 5: Tensr
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, *, Tensr(a!) out) -> Tensor(a!)
  structured: True
