# expect: line 2: optional<
- func: ripple(Tensor self, optional<int> dim) -> Tensor
