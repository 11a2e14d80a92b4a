# mended
- func: ripple.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
