# mended
- func: ripple() -> Tensor
