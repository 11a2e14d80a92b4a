# expect: line 2: int[2]
- func: mylib::ripple(Tensor self, int[2][] pairs) -> Tensor
