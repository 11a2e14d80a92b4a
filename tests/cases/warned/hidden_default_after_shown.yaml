# expect: line 2: keepdim
- func: ripple(Tensor self, int dim=0, bool keepdim=False) -> Tensor
  cpp_no_default_args: [keepdim]
