# expect: line 2: with
- func: ripple.with(Tensor self) -> Tensor
