# expect: line 4: func
- func: ripple(Tensor self) -> Tensor

func: braid(Tensor self) -> Tensor
