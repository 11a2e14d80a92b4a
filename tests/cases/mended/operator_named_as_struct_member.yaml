# mended
- func: call_back(Tensor self) -> Tensor
