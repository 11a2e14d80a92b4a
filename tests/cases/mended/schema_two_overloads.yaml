# mended
- func: ripple.Tensor_fast(Tensor self) -> Tensor
