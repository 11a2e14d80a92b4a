# expect: line 3: CPU
- func: ripple(Tensor self) -> Tensor
    CPU: ripple_cpu
