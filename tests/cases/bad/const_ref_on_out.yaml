# expect: line 3: use_const_ref_for_mutable_tensors
- func: ripple.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  use_const_ref_for_mutable_tensors: True
