# expect: line 5: count.out
- func: count(Tensor self) -> int
  dispatch:
    CPU: count
  autogen: count.out
