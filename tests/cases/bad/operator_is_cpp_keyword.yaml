# expect: line 2: switch
- func: switch(Tensor self) -> Tensor
