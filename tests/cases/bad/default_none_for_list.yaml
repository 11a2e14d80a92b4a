# expect: line 2: None
- func: ripple(Tensor self, int[] dims=None) -> Tensor
