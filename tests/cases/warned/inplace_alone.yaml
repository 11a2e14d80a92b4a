# expect: line 2: quench_
- func: quench_(Tensor(a!) self) -> Tensor(a!)
  dispatch:
    CPU: quench_cpu_
