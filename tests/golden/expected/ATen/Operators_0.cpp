// [operator_headers]
#include <ATen/ops/blend_ops.h>
#include <ATen/ops/glaze_ops.h>
#include <ATen/ops/nudge_ops.h>
// [static_dispatch_extra_headers]

// [definitions]
// aten::glaze(Tensor self, int[2] window, Tensor? mask=None) -> Tensor
static opforge::Handle _glaze_handle{glaze::name, glaze::overload_name};
at::Tensor glaze::call(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  return opforge::Stub<glaze::schema>::call(self, window, mask, _glaze_handle);
}
at::Tensor glaze::redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  return opforge::Stub<glaze::schema>::redispatch(dispatchKeySet, self, window, mask, _glaze_handle);
}

// aten::glaze_(Tensor(a!) self, int[2] window, Tensor? mask=None) -> Tensor(a!)
static opforge::Handle _glaze__handle{glaze_::name, glaze_::overload_name};
at::Tensor & glaze_::call(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  return opforge::Stub<glaze_::schema>::call(self, window, mask, _glaze__handle);
}
at::Tensor & glaze_::redispatch(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  return opforge::Stub<glaze_::schema>::redispatch(dispatchKeySet, self, window, mask, _glaze__handle);
}

// aten::blend(Tensor self, Tensor other, Scalar weight=1) -> Tensor
static opforge::Handle _blend_handle{blend::name, blend::overload_name};
at::Tensor blend::call(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight) {
  return opforge::Stub<blend::schema>::call(self, other, weight, _blend_handle);
}
at::Tensor blend::redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight) {
  return opforge::Stub<blend::schema>::redispatch(dispatchKeySet, self, other, weight, _blend_handle);
}

// aten::blend.out(Tensor self, Tensor other, Scalar weight=1, *, Tensor(a!) out) -> Tensor(a!)
static opforge::Handle _blend_out_handle{blend_out::name, blend_out::overload_name};
at::Tensor & blend_out::call(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out) {
  return opforge::Stub<blend_out::schema>::call(self, other, weight, out, _blend_out_handle);
}
at::Tensor & blend_out::redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out) {
  return opforge::Stub<blend_out::schema>::redispatch(dispatchKeySet, self, other, weight, out, _blend_out_handle);
}

// aten::nudge_(Tensor(a!) self, Tensor[] others) -> Tensor(a!)
static opforge::Handle _nudge__handle{nudge_::name, nudge_::overload_name};
at::Tensor & nudge_::call(at::Tensor & self, at::TensorList others) {
  return opforge::Stub<nudge_::schema>::call(self, others, _nudge__handle);
}
at::Tensor & nudge_::redispatch(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::TensorList others) {
  return opforge::Stub<nudge_::schema>::redispatch(dispatchKeySet, self, others, _nudge__handle);
}
