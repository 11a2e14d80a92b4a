# mended
- func: count(Tensor self) -> Tensor
  dispatch:
    CPU: count
  autogen: count.out
