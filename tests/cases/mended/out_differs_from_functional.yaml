# mended
- func: crest(Tensor self, int dim=0) -> Tensor
  dispatch:
    CPU: crest_cpu

- func: crest.out(Tensor self, int dim=0, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: crest_out_cpu
