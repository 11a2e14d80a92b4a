// [function_redispatch_definitions]
// aten::glaze(Tensor self, int[2] window, Tensor? mask=None) -> Tensor
inline at::Tensor glaze(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={}) {
  return at::_ops::glaze::redispatch(dispatchKeySet, self, window, mask);
}

// aten::glaze_(Tensor(a!) self, int[2] window, Tensor? mask=None) -> Tensor(a!)
inline at::Tensor & glaze_(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={}) {
  return at::_ops::glaze_::redispatch(dispatchKeySet, self, window, mask);
}

// aten::glaze.out(Tensor self, int[2] window, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)
inline at::Tensor & glaze_out(c10::DispatchKeySet dispatchKeySet, at::Tensor & out, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={}) {
  return at::_ops::glaze_out::redispatch(dispatchKeySet, self, window, mask, out);
}

// aten::glaze.out(Tensor self, int[2] window, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)
inline at::Tensor & glaze_outf(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out) {
  return at::_ops::glaze_out::redispatch(dispatchKeySet, self, window, mask, out);
}

// aten::blend(Tensor self, Tensor other, Scalar weight=1) -> Tensor
inline at::Tensor blend(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight=1) {
  return at::_ops::blend::redispatch(dispatchKeySet, self, other, weight);
}

// aten::blend.out(Tensor self, Tensor other, Scalar weight=1, *, Tensor(a!) out) -> Tensor(a!)
inline at::Tensor & blend_out(c10::DispatchKeySet dispatchKeySet, at::Tensor & out, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight=1) {
  return at::_ops::blend_out::redispatch(dispatchKeySet, self, other, weight, out);
}

// aten::blend.out(Tensor self, Tensor other, Scalar weight=1, *, Tensor(a!) out) -> Tensor(a!)
inline at::Tensor & blend_outf(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out) {
  return at::_ops::blend_out::redispatch(dispatchKeySet, self, other, weight, out);
}

// aten::nudge_(Tensor(a!) self, Tensor[] others) -> Tensor(a!)
inline at::Tensor & nudge_(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::TensorList others) {
  return at::_ops::nudge_::redispatch(dispatchKeySet, self, others);
}

// aten::ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
inline at::Tensor ramp(c10::DispatchKeySet dispatchKeySet, int64_t steps, at::TensorOptions options={}) {
  return at::_ops::ramp::redispatch(dispatchKeySet, steps, c10::optTypeMetaToScalarType(options.dtype_opt()), options.layout_opt(), options.device_opt(), options.pinned_memory_opt());
}

// aten::ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
inline at::Tensor ramp(c10::DispatchKeySet dispatchKeySet, int64_t steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  return at::_ops::ramp::redispatch(dispatchKeySet, steps, dtype, layout, device, pin_memory);
}

// aten::ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
inline at::Tensor ramp_symint(c10::DispatchKeySet dispatchKeySet, c10::SymInt steps, at::TensorOptions options={}) {
  return at::_ops::ramp::redispatch(dispatchKeySet, steps, c10::optTypeMetaToScalarType(options.dtype_opt()), options.layout_opt(), options.device_opt(), options.pinned_memory_opt());
}

// aten::ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
inline at::Tensor ramp_symint(c10::DispatchKeySet dispatchKeySet, c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  return at::_ops::ramp::redispatch(dispatchKeySet, steps, dtype, layout, device, pin_memory);
}

// aten::peel(Tensor(a) self, int dim=0) -> Tensor(a)
inline at::Tensor peel(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, int64_t dim=0) {
  return at::_ops::peel::redispatch(dispatchKeySet, self, dim);
}

// aten::peel_copy(Tensor self, int dim=0) -> Tensor
inline at::Tensor peel_copy(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, int64_t dim=0) {
  return at::_ops::peel_copy::redispatch(dispatchKeySet, self, dim);
}

// aten::crest(Tensor self, str edge="wrap") -> (Tensor values, Tensor indices)
inline ::std::tuple<at::Tensor,at::Tensor> crest(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, c10::string_view edge="wrap") {
  return at::_ops::crest::redispatch(dispatchKeySet, self, edge);
}

// aten::nudge.out(Tensor self, Tensor[] others, *, Tensor(a!) out) -> Tensor(a!)
inline at::Tensor & nudge_out(c10::DispatchKeySet dispatchKeySet, at::Tensor & out, const at::Tensor & self, at::TensorList others) {
  return at::_ops::nudge_out::redispatch(dispatchKeySet, self, others, out);
}

// aten::nudge.out(Tensor self, Tensor[] others, *, Tensor(a!) out) -> Tensor(a!)
inline at::Tensor & nudge_outf(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::TensorList others, at::Tensor & out) {
  return at::_ops::nudge_out::redispatch(dispatchKeySet, self, others, out);
}

// aten::nudge(Tensor self, Tensor[] others) -> Tensor
inline at::Tensor nudge(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::TensorList others) {
  return at::_ops::nudge::redispatch(dispatchKeySet, self, others);
}
