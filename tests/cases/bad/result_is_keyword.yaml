# expect: line 2: return
- func: crest(Tensor self) -> (Tensor return, Tensor indices)
