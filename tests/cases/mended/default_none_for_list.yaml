# mended
- func: ripple(Tensor self, int[]? dims=None) -> Tensor
