# They reach each rule, and are nobody's mathematics.

- name: zr_scale.Tensor(Tensor self, Tensor factor, *, Scalar bias=0) -> Tensor
  self: handle_r_to_c(self.scalar_type(), grad * factor.conj())
  factor: grad * self.conj() + bias
  result: self_t * factor_p + self_p * factor_t

- name: zr_tint(Tensor self, Scalar hue) -> Tensor
  self: grad * result * hue
  result: self_t.zr_tint(hue)

- name: zr_wipe_(Tensor(a!) self, float level=1) -> Tensor(a!)
  self: zeros_like(grad)
  result: self_t.mul_(original_self_p * level)

- name: zr_gather(Tensor[] parts, Tensor?[] guides, Tensor? weight, int dim, str? mode, float[]? steps, SymInt[]? shape) -> (Tensor joined, Tensor spare, Tensor order)
  output_differentiability: [True, True, False]
  guides: non_differentiable
  parts: grad_joined.index(guides).unbind(to_args_sizes(parts).size() + dim + order.sym_size(-1).expect_int())
  weight: '(mode) == "sum" || steps.list || shape.list || retain_variables ? grad_spare.view_symint(weight->sym_sizes().list.value()) : joined'

- name: zr_window(Tensor(a) self, SymInt[] size, SymInt? offset=None) -> Tensor(a)
  dispatch:
    Default:
      self: as_strided_backward(grad, TensorGeometry(self), size, size, offset)
      result: auto_linear
    AutogradCUDA:
      self: zeros_like(self)

- name: zr_rank(Tensor self) -> Tensor
  output_differentiability: [False]
