# mended
- func: ripple(Tensor self, int[2] size=[1,1]) -> Tensor
