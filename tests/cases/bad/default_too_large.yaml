# expect: line 2: 9223372036854775808
- func: ripple(Tensor self, int limit=9223372036854775808) -> Tensor
