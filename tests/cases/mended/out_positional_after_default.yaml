# mended
- func: ripple.out(Tensor self, int dim=0, *, Tensor(a!) out) -> Tensor(a!)
