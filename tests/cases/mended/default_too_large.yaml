# mended
- func: ripple(Tensor self, int limit=9223372036854775807) -> Tensor
