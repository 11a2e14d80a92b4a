# expect: line 2: inf
- func: ripple(Tensor self, float limit=inf) -> Tensor
