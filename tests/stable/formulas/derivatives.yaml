- name: graded::product(Tensor self, Tensor by) -> Tensor
  language: python
  self: product(grad, by)
  by: product(grad, self)
  result: product(self_t, by_p) + self_p * by_t
- name: graded::add_square(Tensor x, Tensor! residual) -> Tensor y
  language: python
  x, residual: (2 * (x + residual) * grad_y + grad_residual,) * 2
  y: 2 * (x_p + residual_p) * (x_t + residual_t)
  residual_t: x_t + residual_t
- name: graded::swapped(Tensor(a) self) -> Tensor(a)
  language: python
  self: grad.transpose(0, -1)
  result: auto_linear
