# expect: line 2: self
- func: quench_(Tensor(a) self) -> Tensor(a)
