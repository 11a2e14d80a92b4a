# expect: line 2: state
- func: ripple(Tensor self, Tensor(a!)? state) -> ()
