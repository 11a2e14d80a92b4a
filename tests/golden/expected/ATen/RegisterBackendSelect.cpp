// [ops_headers]
#include <ATen/ops/ramp_ops.h>
// [backend_select_method_definitions]
// aten::ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
at::Tensor wrapper_ramp(c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  c10::DispatchKeySet _keys = c10::DispatchKeySet(c10::computeDispatchKey(dtype, layout, device));
  return at::_ops::ramp::redispatch(_keys, steps, dtype, layout, device, pin_memory);
}
// [backend_select_function_registrations]
opforge::impl(m, "ramp", &wrapper_ramp)
