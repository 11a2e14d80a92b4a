# expect: line 2: 09
- func: ripple(Tensor self, int month=09) -> Tensor
