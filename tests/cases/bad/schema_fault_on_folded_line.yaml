# expect: line 4: Tensr
- func: >-
    ripple(Tensor self,
           Tensr other) -> Tensor
