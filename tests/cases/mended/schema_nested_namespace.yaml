# mended
- func: my_lib::ripple(Tensor self) -> Tensor
