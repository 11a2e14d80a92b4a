# expect: line 2: call
- func: call(Tensor self) -> Tensor
