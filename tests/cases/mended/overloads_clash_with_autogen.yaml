# mended
- func: hop(Tensor self, int steps) -> Tensor
  dispatch:
    CPU: hop_cpu
  autogen: hop.out

- func: hop.symbolic(Tensor self, float steps) -> Tensor
  dispatch:
    CPU: hop_cpu
  autogen: hop.symbolic_out
