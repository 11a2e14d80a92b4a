# mended
- func: ripple(Tensor self) -> Tensor
