# mended
- func: ripple_(Tensor(a!) self) -> Tensor(a!)
