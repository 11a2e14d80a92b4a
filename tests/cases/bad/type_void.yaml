# expect: line 2: void
- func: ripple(Tensor self) -> void
