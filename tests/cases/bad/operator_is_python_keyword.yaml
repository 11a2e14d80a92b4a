# expect: line 2: lambda
- func: lambda(Tensor self) -> Tensor
