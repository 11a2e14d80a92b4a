// [operator_headers]
#include <ATen/ops/glaze_ops.h>
#include <ATen/ops/ramp_ops.h>
// [static_dispatch_extra_headers]

// [definitions]
// aten::glaze.out(Tensor self, int[2] window, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)
static opforge::Handle _glaze_out_handle{glaze_out::name, glaze_out::overload_name};
at::Tensor & glaze_out::call(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out) {
  return opforge::Stub<glaze_out::schema>::call(self, window, mask, out, _glaze_out_handle);
}
at::Tensor & glaze_out::redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out) {
  return opforge::Stub<glaze_out::schema>::redispatch(dispatchKeySet, self, window, mask, out, _glaze_out_handle);
}

// aten::ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
static opforge::Handle _ramp_handle{ramp::name, ramp::overload_name};
at::Tensor ramp::call(c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  return opforge::Stub<ramp::schema>::call(steps, dtype, layout, device, pin_memory, _ramp_handle);
}
at::Tensor ramp::redispatch(c10::DispatchKeySet dispatchKeySet, c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  return opforge::Stub<ramp::schema>::redispatch(dispatchKeySet, steps, dtype, layout, device, pin_memory, _ramp_handle);
}
