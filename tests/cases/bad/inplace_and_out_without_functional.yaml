# expect: line 2: quench
- func: quench_(Tensor(a!) self) -> Tensor(a!)
  dispatch:
    CPU: quench_cpu_

- func: quench.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: quench_out_cpu
