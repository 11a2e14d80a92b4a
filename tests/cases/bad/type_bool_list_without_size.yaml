# expect: line 2: mask
- func: ripple(Tensor self, bool[] mask) -> Tensor
