# mended
- func: co.wait(Tensor self) -> Tensor
