# expect: line 2: state
- func: quench(Tensor(a!) state, Tensor self) -> ()
