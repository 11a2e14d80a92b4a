# mended
- func: ripple.with_mask(Tensor self) -> Tensor
