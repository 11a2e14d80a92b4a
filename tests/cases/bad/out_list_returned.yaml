# expect: line 2: return
- func: crest.out(Tensor self, *, Tensor(a!)[] out) -> Tensor(a!)[]
