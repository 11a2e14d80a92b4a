# expect: line 2: self
- func: quench_(Tensor self) -> Tensor
