# expect: line 2: Tesnor
- func: ripple(Tensor self) -> (Tensor, Tesnor)
