# expect: line 5: CUDA
- func: glaze(Tensor self) -> Tensor
  structured_delegate: glaze.out
  dispatch:
    CPU, CUDA: glaze

- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glaze_out
