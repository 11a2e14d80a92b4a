# expect: line 2: Scalar
- func: mylib::ripple(Dict(Scalar, Tensor) named) -> Tensor
