# expect: line 2: return
- func: crest.out(Tensor self, *, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(b!), Tensor(a!))
