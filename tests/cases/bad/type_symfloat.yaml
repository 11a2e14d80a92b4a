# expect: line 2: SymFloat
- func: mylib::ripple(Tensor self, SymFloat rate) -> Tensor
