# expect: line 2: None
- func: ripple(Tensor self, Tensor mask=None) -> Tensor
