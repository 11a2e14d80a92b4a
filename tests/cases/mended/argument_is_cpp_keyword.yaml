# mended
- func: ripple(Tensor self, Tensor new_values) -> Tensor
