# expect: line 2: :
- func: my::lib::ripple(Tensor self) -> Tensor
