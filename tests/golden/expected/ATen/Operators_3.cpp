// [operator_headers]
#include <ATen/ops/nudge_ops.h>
// [static_dispatch_extra_headers]

// [definitions]
// aten::nudge(Tensor self, Tensor[] others) -> Tensor
static opforge::Handle _nudge_handle{nudge::name, nudge::overload_name};
at::Tensor nudge::call(const at::Tensor & self, at::TensorList others) {
  return opforge::Stub<nudge::schema>::call(self, others, _nudge_handle);
}
at::Tensor nudge::redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::TensorList others) {
  return opforge::Stub<nudge::schema>::redispatch(dispatchKeySet, self, others, _nudge_handle);
}
