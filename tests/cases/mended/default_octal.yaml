# mended
- func: ripple(Tensor self, int[] sizes=[1,10]) -> Tensor
