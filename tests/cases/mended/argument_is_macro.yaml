# mended
- func: ripple(Tensor self, int null_index) -> Tensor
