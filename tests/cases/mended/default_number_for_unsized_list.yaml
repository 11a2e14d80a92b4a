# mended
- func: ripple(Tensor self, int[1] dims=0) -> Tensor
