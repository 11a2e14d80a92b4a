# expect: line 2: 1.5
- func: ripple(Tensor self, int[] dims=[0,1.5]) -> Tensor
