- name: twins::mul(Tensor self, Tensor other) -> Tensor
  self: grad * other.conj()
  other: grad * self.conj()
  result: self_t * other_p + other_t * self_p
- name: twins::flipud(Tensor self) -> Tensor
  self: twins::flipud(grad)
  result: auto_linear
- name: twins::exp(Tensor x) -> Tensor
  x: grad * result.conj()
  result: auto_element_wise
- name: twins::sin(Tensor x) -> Tensor
  x: grad * cos(x).conj()
  result: x_t * at::cos(x_p)
- name: twins::same(Tensor self) -> Tensor
  self: maybe_multiply(grad, 1)
  result: self_t
- name: twins::partly(Tensor self, Tensor output, Tensor[] others) -> Tensor
  self: grad
- name: twins::multiples(Tensor self, int count) -> Tensor[]
  self: weighted(grads)
  result: auto_linear
- name: twins::first_row(Tensor(a) self) -> Tensor(a)
  self: select_backward_symint(grad, self.sym_sizes(), 0, 0)
  result: auto_linear
- name: twins::counted(Tensor self, Tensor! calls) -> Tensor
  dispatch:
    Default:
      self: not_implemented("counted")
      calls: non_differentiable
    AutogradCPU:
      self: grad * 2
      calls: non_differentiable
- name: twins::keeps(Tensor self, Tensor?[] slots, str text, str? maybe, complex z, bool[] flags, bool[2] pair, float[]? reals, str[] words, int[][] nested, SymInt[] sizes, Scalar[] numbers, Device device, ScalarType? dtype, __torch__.torch.classes.twins.Table table) -> Tensor
  slots: non_differentiable
  self: >-
    grad * static_cast<double>(slots.size() + text.size() + maybe->size() + z.imag() + flags.size() + pair[1]
    + reals.list->size() + words[0].size() + nested[0][0] + sizes[0].expect_int() + numbers[0].toLong()
    + device.is_cpu() + dtype.has_value() + table->offset)
