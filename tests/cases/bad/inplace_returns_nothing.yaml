# expect: line 2: return
- func: quench_(Tensor(a!) self) -> ()
