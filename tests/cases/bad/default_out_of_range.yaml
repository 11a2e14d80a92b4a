# expect: line 2: 1e999
- func: ripple(Tensor self, float limit=1e999) -> Tensor
