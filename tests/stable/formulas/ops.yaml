- func: graded::product(Tensor self, Tensor by) -> Tensor
  shapes:
    self: float64[*all]
    by: self[*all]
    result: self[*all]
  parallel: all
  kernel_takes: results, sizes
  dispatch: {CPU: product}
  autogen: product_
- func: graded::add_square(Tensor x, Tensor! residual) -> Tensor y
  shapes:
    x: float64[*all]
    residual: x[*all]
    y: x[*all]
  kernel_takes: results, sizes
  dispatch: {CPU: add_square}
- func: graded::swapped(Tensor(a) self) -> Tensor(a)
  dispatch: {CompositeExplicitAutograd: swapped}
