# expect: line 2: ,
- func: ripple(Tensor self) -> Tensor, Tensor
