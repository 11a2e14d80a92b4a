# expect: line 2: (
- func: mylib::ripple(Tensor self, Tensor?(a!) state) -> ()
