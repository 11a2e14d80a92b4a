# mended
- func: ripple(Tensor self, str reduce="mean") -> Tensor
