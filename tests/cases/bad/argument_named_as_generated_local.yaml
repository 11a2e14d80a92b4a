# expect: line 2: _result
- func: ripple(Tensor self, Tensor _result) -> Tensor
