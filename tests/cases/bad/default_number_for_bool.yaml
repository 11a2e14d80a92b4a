# expect: line 2: keepdim
- func: ripple(Tensor self, bool keepdim=0) -> Tensor
