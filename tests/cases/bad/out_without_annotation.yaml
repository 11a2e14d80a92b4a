# expect: line 2: alias
- func: crest.out(Tensor self, *, Tensor out) -> Tensor(a!)
