# expect: line 2: others
- func: ripple(Tensor self, Tensor[] others=[]) -> Tensor
