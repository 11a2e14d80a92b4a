# mended
- func: ripple.Tensor(Tensor self) -> Tensor
