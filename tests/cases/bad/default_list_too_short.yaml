# expect: line 2: window
- func: ripple(Tensor self, int[3] window=[2,2]) -> Tensor
