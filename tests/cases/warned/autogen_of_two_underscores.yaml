# expect: line 4: in-place
- func: lib::ripple__(Tensor(a!) self) -> Tensor(a!)
  dispatch: {CompositeExplicitAutograd: ripple_}
  autogen: ripple_
