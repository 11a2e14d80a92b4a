# expect: line 2: alias
- func: ripple_(Tensor(!) self) -> Tensor(a!)
