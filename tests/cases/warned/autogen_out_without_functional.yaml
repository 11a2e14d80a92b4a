# expect: line 5: quench.out
- func: mylib::quench_(Tensor(a!) self) -> Tensor(a!)
  dispatch:
    CPU: quench_cpu_
  autogen: quench.out
