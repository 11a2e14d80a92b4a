# mended
- func: quench_(Tensor(a!) self) -> Tensor(a!)
