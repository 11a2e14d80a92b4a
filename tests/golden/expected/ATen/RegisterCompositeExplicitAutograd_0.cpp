// [extra_cuda_headers]

// [external_backend_headers]

// [dispatch_headers]

// [ops_headers]
#include <ATen/CompositeExplicitAutogradFunctions.h>
#include <ATen/NativeFunctions.h>
// [dispatch_helpers]
using at::native::resize_output;
// [dispatch_definitions]
// [ns_prologue]
#include "opforge/Register.h"

namespace at {
// [dispatch_anonymous_definitions]
at::Tensor & wrapper_nudge_out(const at::Tensor & self, at::TensorList others, at::Tensor & out) {
  return at::native::nudge_out(self, others, out);
}

at::Tensor wrapper_nudge(const at::Tensor & self, at::TensorList others) {
  return at::native::nudge(self, others);
}
// [static_init_dispatch_registrations]
TORCH_LIBRARY_IMPL(aten, CompositeExplicitAutograd, m) {
  opforge::impl(m, "nudge.out", &wrapper_nudge_out);
  opforge::impl(m, "nudge", &wrapper_nudge);
}
// [deferred_dispatch_registrations]

// [dispatch_namespace]
compositeexplicitautograd
// [dispatch_namespaced_definitions]
at::Tensor & nudge_out(at::Tensor & out, const at::Tensor & self, at::TensorList others) {
  return wrapper_nudge_out(self, others, out);
}

at::Tensor & nudge_outf(const at::Tensor & self, at::TensorList others, at::Tensor & out) {
  return wrapper_nudge_out(self, others, out);
}

at::Tensor nudge(const at::Tensor & self, at::TensorList others) {
  return wrapper_nudge(self, others);
}
// [ns_epilogue]
} // namespace at
