// [extra_cuda_headers]

// [external_backend_headers]
#include "PrivateUse1NativeFunctions.h"
// [dispatch_headers]

// [ops_headers]
#ifdef AT_PER_OPERATOR_HEADERS
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/glaze_meta.h>
#else
#include <ATen/Functions.h>
#include <ATen/NativeFunctions.h>
#endif
// [dispatch_helpers]
using at::native::resize_output;

struct StructuredDevice {
  using Guard = c10::OptionalDeviceGuard;
  static at::Tensor empty(at::IntArrayRef sizes, const at::TensorOptions& options) {
    return at::empty(sizes, options);
  }
  static at::Tensor empty(at::IntArrayRef sizes, at::IntArrayRef strides, const at::TensorOptions& options) {
    return at::empty_strided(sizes, strides, options);
  }
};

template <class Base, size_t OutputCount>
using Structured = opforge::InlineStructured<Base, StructuredDevice, OutputCount>;
// [dispatch_definitions]
// [ns_prologue]
#include "opforge/Copy.h"
#include "opforge/Register.h"
#include "opforge/InlineStructured.h"

namespace at {
// [dispatch_anonymous_definitions]
at::Tensor wrapper_nudge(const at::Tensor & self, at::TensorList others) {
  return pebble::PrivateUse1NativeFunctions::nudge(self, others);
}

at::Tensor wrapper_ramp(c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  const c10::DeviceGuard _guard(c10::device_or_default(device));
  return pebble::PrivateUse1NativeFunctions::ramp_symint(steps, dtype, layout, device, pin_memory);
}

at::Tensor wrapper_glaze(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  std::optional<c10::Device> _device;
  c10::impl::check_and_update_common_device(_device, self, "wrapper_PrivateUse1_glaze", "self");
  c10::impl::check_and_update_common_device(_device, mask, "wrapper_PrivateUse1_glaze", "mask");
  at::Structured<at::meta::structured_glaze, 1> _op;
  _op.meta(self, window, opforge::borrow(mask));
  pebble::PrivateUse1NativeFunctions::glaze_out(self, window, mask, _op.outputs[0]);
  return _op.outputs.take(0);
}

at::Tensor & wrapper_glaze_out(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out) {
  std::optional<c10::Device> _device;
  c10::impl::check_and_update_common_device(_device, out, "wrapper_PrivateUse1_glaze_out_out", "out");
  c10::impl::check_and_update_common_device(_device, self, "wrapper_PrivateUse1_glaze_out_out", "self");
  c10::impl::check_and_update_common_device(_device, mask, "wrapper_PrivateUse1_glaze_out_out", "mask");
  at::Structured<at::meta::structured_glaze, 1> _op(opforge::resize_outputs, out);
  _op.meta(self, window, opforge::borrow(mask));
  pebble::PrivateUse1NativeFunctions::glaze_out(self, window, mask, _op.outputs[0]);
  _op.outputs.write_back();
  return out;
}

at::Tensor & wrapper_glaze_(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  std::optional<c10::Device> _device;
  c10::impl::check_and_update_common_device(_device, self, "wrapper_PrivateUse1_glaze_", "self");
  c10::impl::check_and_update_common_device(_device, mask, "wrapper_PrivateUse1_glaze_", "mask");
  at::Structured<at::meta::structured_glaze, 1> _op(opforge::in_place, self);
  _op.meta(self, window, opforge::borrow(mask));
  pebble::PrivateUse1NativeFunctions::glaze_out(self, window, mask, _op.outputs[0]);
  _op.outputs.write_back();
  return self;
}

at::Tensor & wrapper_nudge_out(const at::Tensor & self, at::TensorList others, at::Tensor & out) {
  auto _result = wrapper_nudge(self, others);
  opforge::copy_and_resize(_result, out);
  return out;
}

at::Tensor & wrapper_nudge_(at::Tensor & self, at::TensorList others) {
  auto _result = wrapper_nudge(self, others);
  opforge::copy(_result, self);
  return self;
}
// [static_init_dispatch_registrations]
TORCH_LIBRARY_IMPL(aten, PrivateUse1, m) {
  opforge::impl(m, "nudge", &wrapper_nudge);
  opforge::impl(m, "ramp", &wrapper_ramp);
  opforge::impl(m, "glaze", &wrapper_glaze);
  opforge::impl(m, "glaze.out", &wrapper_glaze_out);
  opforge::impl(m, "glaze_", &wrapper_glaze_);
  opforge::impl(m, "nudge.out", &wrapper_nudge_out);
  opforge::impl(m, "nudge_", &wrapper_nudge_);
}
// [deferred_dispatch_registrations]

// [dispatch_namespace]
privateuse1
// [dispatch_namespaced_definitions]

// [ns_epilogue]
} // namespace at
