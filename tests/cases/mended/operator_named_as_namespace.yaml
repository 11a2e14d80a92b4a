# mended
- func: to_native(Tensor self) -> Tensor
