# expect: line 3: dims
- func: ripple(Tensor self, int dim=0) -> Tensor
  cpp_no_default_args: [dims]
