# expect: line 2: a:
- func: ripple(Tensor self, str label="a: b") -> Tensor
