// [extra_cuda_headers]

// [external_backend_headers]

// [dispatch_headers]

// [ops_headers]
#include <ATen/CompositeImplicitAutogradFunctions.h>
#include <ATen/NativeFunctions.h>
// [dispatch_helpers]
using at::native::resize_output;
// [dispatch_definitions]
// [ns_prologue]
#include "opforge/Register.h"

namespace at {
// [dispatch_anonymous_definitions]
::std::tuple<at::Tensor,at::Tensor> wrapper_crest(const at::Tensor & self, c10::string_view edge) {
  return at::native::crest(self, edge);
}
// [static_init_dispatch_registrations]
TORCH_LIBRARY_IMPL(aten, CompositeImplicitAutograd, m) {
  opforge::impl(m, "crest", &wrapper_crest);
}
// [deferred_dispatch_registrations]

// [dispatch_namespace]
compositeimplicitautograd
// [dispatch_namespaced_definitions]
::std::tuple<at::Tensor,at::Tensor> crest(const at::Tensor & self, c10::string_view edge) {
  return wrapper_crest(self, edge);
}
// [ns_epilogue]
} // namespace at
