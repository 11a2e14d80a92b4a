# expect: line 2: flaot
- func: ripple(Tensor self, ScalarType dtype=flaot) -> Tensor
