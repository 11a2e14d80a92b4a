# expect: line 2: dispatchKeySet
- func: ripple(Tensor self, int dispatchKeySet) -> Tensor
