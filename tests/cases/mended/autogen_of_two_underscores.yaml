# mended
- func: lib::ripple_(Tensor(a!) self) -> Tensor(a!)
  dispatch: {CompositeExplicitAutograd: ripple_}
  autogen: ripple, ripple.out
