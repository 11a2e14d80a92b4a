# mended
- func: ripple(Tensor self) -> Tensor

- func: native_ripple(Tensor self) -> Tensor
