# mended
- func: ripple(Tensor self, bool self_meta) -> Tensor
