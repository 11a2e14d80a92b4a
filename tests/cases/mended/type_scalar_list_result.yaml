# mended
- func: ripple(Tensor self) -> float[]
