# mended
- func: ripple(Tensor self) -> Tensor

- func: ripple_count(Tensor self) -> int
