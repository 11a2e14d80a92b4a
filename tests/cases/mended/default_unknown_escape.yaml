# mended
- func: ripple(Tensor self, str pattern="\\d") -> Tensor
