# expect: line 2: at::
- func: ripple(at::Tensor self) -> Tensor
