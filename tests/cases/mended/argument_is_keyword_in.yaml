# mended
- func: ripple(Tensor self, Tensor input) -> Tensor
