# expect: line 3: ---
- func: ripple(Tensor self) -> Tensor
---
- func: braid(Tensor self) -> Tensor
