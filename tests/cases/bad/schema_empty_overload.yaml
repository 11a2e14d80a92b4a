# expect: line 2: overload
- func: ripple.(Tensor self) -> Tensor
