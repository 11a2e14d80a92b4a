# mended
# Smoothing
- func: ripple(Tensor self) -> Tensor
