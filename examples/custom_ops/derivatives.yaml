# The formulas of the operators in ops.yaml. A line for an argument gives its gradient, and one for a
# result gives its tangent, in forward mode.

# It serves axpy_ too.
- name: custom_ops::axpy(Tensor self, Tensor other, Scalar alpha=1) -> Tensor
  self: grad
  other: grad * alpha
  result: self_t + other_t * alpha

# `share` is in formulas.h.
- name: custom_ops::row_range(Tensor self) -> (Tensor low, Tensor high)
  self: share(self, low) * grad_low.unsqueeze(1) + share(self, high) * grad_high.unsqueeze(1)
  low: (share(self_p, low) * self_t).sum(1)
  high: (share(self_p, high) * self_t).sum(1)

# These call the library's own operators.
- name: custom_ops::scaled_sum(Tensor[] tensors, Tensor? scale=None) -> Tensor
  tensors: for_each_of(to_args_scalartypes(tensors), scaled_sum({grad}, scale))
  scale: grad * scaled_sum(tensors)
  result: >-
    scale_p.defined() ? scaled_sum(tensors_t, scale_p) + scaled_sum(tensors_p, scale_t) : scaled_sum(tensors_t)

# With complex numbers, a gradient takes the conjugate of the derivative, and a real input its real part.
- name: custom_ops::rotate(Tensor self, Tensor angle) -> Tensor
  self: handle_r_to_c(self.scalar_type(), rotate(grad, -angle))
  angle: handle_r_to_c(angle.scalar_type(), grad * times_i(result).conj())
  result: rotate(self_t, angle_p) + times_i(result) * angle_t
