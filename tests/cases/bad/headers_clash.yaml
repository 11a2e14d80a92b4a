# expect: line 4: ripple_native
- func: ripple(Tensor self) -> Tensor

- func: ripple_native(Tensor self) -> Tensor
