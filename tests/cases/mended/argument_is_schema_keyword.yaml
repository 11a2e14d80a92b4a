# mended
- func: ripple(Tensor self, bool ellipsis) -> Tensor
