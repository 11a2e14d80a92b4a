# expect: line 2: nullptr
- func: ripple(Tensor self, Tensor? mask=nullptr) -> Tensor
