# mended
- func: ripple_fast(Tensor self) -> Tensor
