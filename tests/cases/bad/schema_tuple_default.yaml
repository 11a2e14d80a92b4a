# expect: line 2: (
- func: ripple(Tensor self, int[2] size=(1,1)) -> Tensor
