# expect: line 2: Dimname
- func: ripple(Tensor self, Dimname dim) -> Tensor
