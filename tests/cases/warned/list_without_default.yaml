# expect: line 2: sizes
- func: ripple(Tensor self, int dim=0, int[] sizes) -> Tensor
