# mended
- func: ripple(Tensor self, bool[2] mask=[True,True]) -> Tensor
