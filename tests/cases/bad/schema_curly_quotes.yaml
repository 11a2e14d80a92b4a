# expect: line 2: “
- func: ripple(Tensor self, str edge=“wrap”) -> Tensor
