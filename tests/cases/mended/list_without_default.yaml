# mended
- func: ripple(Tensor self, int dim=0, int[] sizes=[]) -> Tensor
