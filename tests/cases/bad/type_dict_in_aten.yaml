# expect: line 2: Dict
- func: ripple(Dict(str, Tensor) named) -> Tensor
