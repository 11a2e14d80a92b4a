# mended
- func: ripple(Tensor self, Tensor? mask) -> Tensor
