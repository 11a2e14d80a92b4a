# mended
- func: ripple(Tensor self, bool use_xor=False) -> Tensor
