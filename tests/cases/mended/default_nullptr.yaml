# mended
- func: ripple(Tensor self, Tensor? mask=None) -> Tensor
