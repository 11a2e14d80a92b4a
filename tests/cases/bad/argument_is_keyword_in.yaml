# expect: line 2: in
- func: ripple(Tensor self, Tensor in) -> Tensor
