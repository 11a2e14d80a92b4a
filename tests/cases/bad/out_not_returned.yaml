# expect: line 2: indices
- func: crest.out(Tensor self, *, Tensor(a!) values, Tensor(b!) indices) -> Tensor(a!)
