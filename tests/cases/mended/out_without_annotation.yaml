# mended
- func: crest.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
