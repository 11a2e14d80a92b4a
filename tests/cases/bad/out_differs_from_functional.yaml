# expect: line 6: dim=1
- func: crest(Tensor self, int dim=0) -> Tensor
  dispatch:
    CPU: crest_cpu

- func: crest.out(Tensor self, int dim=1, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: crest_out_cpu
