# expect: line 2: options
- func: ripple(Tensor self, int options, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
