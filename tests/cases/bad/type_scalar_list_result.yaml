# expect: line 2: Scalar[]
- func: ripple(Tensor self) -> Scalar[]
