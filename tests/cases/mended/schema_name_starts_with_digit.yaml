# mended
- func: ripple_2d(Tensor self) -> Tensor
