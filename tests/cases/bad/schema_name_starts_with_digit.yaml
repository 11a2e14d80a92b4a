# expect: line 2: 2
- func: 2d_ripple(Tensor self) -> Tensor
