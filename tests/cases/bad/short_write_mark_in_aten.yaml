# expect: line 2: state
- func: quench(Tensor self, Tensor! state) -> ()
