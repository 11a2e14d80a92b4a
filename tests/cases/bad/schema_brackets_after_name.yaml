# expect: line 2: [
- func: ripple(Tensor self, int size[2]) -> Tensor
