# expect: line 6: structurd
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structurd: True
  structured_inherits: TensorIteratorBase
