# expect: line 2: xor
- func: ripple(Tensor self, bool xor=False) -> Tensor
