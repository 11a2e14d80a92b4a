# expect: line 2: quote
- func: "ripple(Tensor self) -> Tensor

- func: braid(Tensor self) -> Tensor
