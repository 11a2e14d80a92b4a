# expect: line 2: native
- func: native(Tensor self) -> Tensor
