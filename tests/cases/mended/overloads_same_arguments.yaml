# mended
- func: ripple(Tensor self) -> Tensor

- func: ripple.again(Tensor self, int dim) -> Tensor
