// [extra_cuda_headers]

// [external_backend_headers]
#include "PrivateUse1NativeFunctions.h"
// [dispatch_headers]

// [ops_headers]

// [dispatch_helpers]
using at::native::resize_output;
// [dispatch_definitions]
// [ns_prologue]
#include "opforge/Copy.h"
#include "opforge/Register.h"

namespace at {
// [dispatch_anonymous_definitions]
::std::tuple<at::Tensor,at::Tensor> wrapper_crest(const at::Tensor & self, c10::string_view edge) {
  std::optional<c10::Device> _device;
  c10::impl::check_and_update_common_device(_device, self, "wrapper_AutogradPrivateUse1__crest", "self");
  const c10::OptionalDeviceGuard _guard(at::device_of(self));
  return pebble::PrivateUse1NativeFunctions::crest(self, edge);
}
// [static_init_dispatch_registrations]
TORCH_LIBRARY_IMPL(aten, AutogradPrivateUse1, m) {
  opforge::impl(m, "crest", &wrapper_crest);
}
// [deferred_dispatch_registrations]

// [dispatch_namespace]
autogradprivateuse1
// [dispatch_namespaced_definitions]

// [ns_epilogue]
} // namespace at
