# expect: line 2: &
- func: ripple(const Tensor& self) -> Tensor
