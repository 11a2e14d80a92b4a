# expect: line 4: ripple.three
- func: ripple.two(Tensor self, int[2] size) -> Tensor

- func: ripple.three(Tensor self, int[3] size) -> Tensor
