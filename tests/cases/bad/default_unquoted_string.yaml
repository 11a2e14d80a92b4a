# expect: line 2: mean
- func: ripple(Tensor self, str reduce=mean) -> Tensor
