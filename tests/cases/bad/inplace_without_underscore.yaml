# expect: line 2: quench
- func: quench(Tensor(a!) self) -> Tensor(a!)
