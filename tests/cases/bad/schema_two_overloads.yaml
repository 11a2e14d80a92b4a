# expect: line 2: .
- func: ripple.Tensor.fast(Tensor self) -> Tensor
