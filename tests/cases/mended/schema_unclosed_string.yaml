# mended
- func: ripple(Tensor self, str edge="wrap") -> Tensor
