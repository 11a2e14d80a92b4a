// [operator_headers]
#include <ATen/ops/crest_ops.h>
#include <ATen/ops/nudge_ops.h>
#include <ATen/ops/peel_copy_ops.h>
#include <ATen/ops/peel_ops.h>
// [static_dispatch_extra_headers]

// [definitions]
// aten::peel(Tensor(a) self, int dim=0) -> Tensor(a)
static opforge::Handle _peel_handle{peel::name, peel::overload_name};
at::Tensor peel::call(const at::Tensor & self, int64_t dim) {
  return opforge::Stub<peel::schema>::call(self, dim, _peel_handle);
}
at::Tensor peel::redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, int64_t dim) {
  return opforge::Stub<peel::schema>::redispatch(dispatchKeySet, self, dim, _peel_handle);
}

// aten::peel_copy(Tensor self, int dim=0) -> Tensor
static opforge::Handle _peel_copy_handle{peel_copy::name, peel_copy::overload_name};
at::Tensor peel_copy::call(const at::Tensor & self, int64_t dim) {
  return opforge::Stub<peel_copy::schema>::call(self, dim, _peel_copy_handle);
}
at::Tensor peel_copy::redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, int64_t dim) {
  return opforge::Stub<peel_copy::schema>::redispatch(dispatchKeySet, self, dim, _peel_copy_handle);
}

// aten::crest(Tensor self, str edge="wrap") -> (Tensor values, Tensor indices)
static opforge::Handle _crest_handle{crest::name, crest::overload_name};
::std::tuple<at::Tensor,at::Tensor> crest::call(const at::Tensor & self, c10::string_view edge) {
  return opforge::Stub<crest::schema>::call(self, edge, _crest_handle);
}
::std::tuple<at::Tensor,at::Tensor> crest::redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, c10::string_view edge) {
  return opforge::Stub<crest::schema>::redispatch(dispatchKeySet, self, edge, _crest_handle);
}

// aten::nudge.out(Tensor self, Tensor[] others, *, Tensor(a!) out) -> Tensor(a!)
static opforge::Handle _nudge_out_handle{nudge_out::name, nudge_out::overload_name};
at::Tensor & nudge_out::call(const at::Tensor & self, at::TensorList others, at::Tensor & out) {
  return opforge::Stub<nudge_out::schema>::call(self, others, out, _nudge_out_handle);
}
at::Tensor & nudge_out::redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::TensorList others, at::Tensor & out) {
  return opforge::Stub<nudge_out::schema>::redispatch(dispatchKeySet, self, others, out, _nudge_out_handle);
}
