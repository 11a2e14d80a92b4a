# mended
- func: ripple.two(Tensor self, int[2] size) -> Tensor

- func: ripple_three(Tensor self, int[3] size) -> Tensor
