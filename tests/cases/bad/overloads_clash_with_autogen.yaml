# expect: line 7: hop.symbolic
- func: hop(Tensor self, int steps) -> Tensor
  dispatch:
    CPU: hop_cpu
  autogen: hop.out

- func: hop.symbolic(Tensor self, SymInt steps) -> Tensor
  dispatch:
    CPU: hop_cpu
  autogen: hop.symbolic_out
