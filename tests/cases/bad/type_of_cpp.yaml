# expect: line 2: int64_t
- func: ripple(Tensor self, int64_t dim) -> Tensor
