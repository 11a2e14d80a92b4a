# expect: line 4: ripple.again
- func: ripple(Tensor self) -> Tensor

- func: ripple.again(Tensor self) -> Tensor
