# expect: line 4: ripple
- func: ripple(Tensor self) -> Tensor

- func: aten::ripple(Tensor self, int dim) -> Tensor
