# expect: line 4: ripple.count
- func: ripple(Tensor self) -> Tensor

- func: ripple.count(Tensor self) -> int
