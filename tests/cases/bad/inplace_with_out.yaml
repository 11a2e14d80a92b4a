# expect: line 2: out
- func: quench_(Tensor(a!) self, *, Tensor(b!) out) -> Tensor(a!)
