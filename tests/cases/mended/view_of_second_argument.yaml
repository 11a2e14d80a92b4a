# mended
- func: peel(Tensor self, Tensor(a) other) -> Tensor(a)
