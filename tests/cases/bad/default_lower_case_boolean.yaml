# expect: line 2: false
- func: ripple(Tensor self, bool keepdim=false) -> Tensor
