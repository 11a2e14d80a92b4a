# mended
- func: quench_(Tensor(a!)[] self) -> ()
