# mended
- func: quench_(Tensor(a!) self) -> Tensor(a!)
  autogen: quench, quench.out
  dispatch:
    CPU: quench_cpu_
