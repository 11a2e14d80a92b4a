# expect: line 2: //
// Smoothing
- func: ripple(Tensor self) -> Tensor
