# mended
- func: mylib::quench_(Tensor(a!) self) -> Tensor(a!)
  dispatch:
    CPU: quench_cpu_
  autogen: quench, quench.out
