// [extra_cuda_headers]

// [external_backend_headers]

// [dispatch_headers]

// [ops_headers]
#include <ATen/CPUFunctions.h>
#include <ATen/NativeFunctions.h>
// [dispatch_helpers]
using at::native::resize_output;
// [dispatch_definitions]
// [ns_prologue]
#include "opforge/Register.h"

namespace at {
// [dispatch_anonymous_definitions]
at::Tensor wrapper_ramp(c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  return at::native::ramp(steps.guard_int(__FILE__, __LINE__), dtype, layout, device, pin_memory);
}

at::Tensor wrapper_peel(const at::Tensor & self, int64_t dim) {
  return at::native::peel(self, dim);
}
// [static_init_dispatch_registrations]
TORCH_LIBRARY_IMPL(aten, CPU, m) {
  opforge::impl(m, "ramp", &wrapper_ramp);
  opforge::impl(m, "peel", &wrapper_peel);
}
// [deferred_dispatch_registrations]

// [dispatch_namespace]
cpu
// [dispatch_namespaced_definitions]
at::Tensor ramp(int64_t steps, at::TensorOptions options) {
  return wrapper_ramp(steps, c10::optTypeMetaToScalarType(options.dtype_opt()), options.layout_opt(), options.device_opt(), options.pinned_memory_opt());
}

at::Tensor ramp(int64_t steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  return wrapper_ramp(steps, dtype, layout, device, pin_memory);
}

at::Tensor ramp_symint(c10::SymInt steps, at::TensorOptions options) {
  return wrapper_ramp(steps, c10::optTypeMetaToScalarType(options.dtype_opt()), options.layout_opt(), options.device_opt(), options.pinned_memory_opt());
}

at::Tensor ramp_symint(c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  return wrapper_ramp(steps, dtype, layout, device, pin_memory);
}

at::Tensor peel(const at::Tensor & self, int64_t dim) {
  return wrapper_peel(self, dim);
}
// [ns_epilogue]
} // namespace at
