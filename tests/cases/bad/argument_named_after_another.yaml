# expect: line 2: _self_meta
- func: ripple(Tensor self, bool _self_meta) -> Tensor
