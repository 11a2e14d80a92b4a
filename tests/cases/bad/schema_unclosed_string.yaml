# expect: line 2: string
- func: ripple(Tensor self, str edge="wrap) -> Tensor
