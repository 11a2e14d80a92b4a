# mended
- func: ripple(Tensor self, bool keepdim=False) -> Tensor
