// [extra_cuda_headers]

// [external_backend_headers]

// [dispatch_headers]
#include <ATen/EmptyTensor.h>
// [ops_headers]
#include <ATen/CPUFunctions.h>
#include <ATen/NativeFunctions.h>
// [dispatch_helpers]
using at::native::resize_output;

struct StructuredDevice {
  using Guard = opforge::NoGuard;
  static at::Tensor empty(at::IntArrayRef sizes, const at::TensorOptions& options) {
    return at::detail::empty_cpu(sizes, options);
  }
  static at::Tensor empty(at::IntArrayRef sizes, at::IntArrayRef strides, const at::TensorOptions& options) {
    return at::detail::empty_strided_cpu(sizes, strides, options);
  }
};

template <class Base, size_t OutputCount>
using Structured = opforge::Structured<Base, StructuredDevice, OutputCount>;
// [dispatch_definitions]
// [ns_prologue]
#include "opforge/Register.h"
#include "opforge/Structured.h"

namespace at {
// [dispatch_anonymous_definitions]
at::Tensor wrapper_blend(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight) {
  at::Structured<at::native::structured_ufunc_blend_CPU, 1> _op;
  _op.meta(self, other, weight);
  _op.impl(self, other, weight, _op.outputs[0]);
  return _op.outputs.take(0);
}

at::Tensor & wrapper_blend_out(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out) {
  at::Structured<at::native::structured_ufunc_blend_CPU, 1> _op(opforge::resize_outputs, out);
  _op.meta(self, other, weight);
  _op.impl(self, other, weight, _op.outputs[0]);
  _op.outputs.write_back();
  return out;
}

at::Tensor & wrapper_nudge_(at::Tensor & self, at::TensorList others) {
  return at::native::nudge_(self, others);
}
// [static_init_dispatch_registrations]
TORCH_LIBRARY_IMPL(aten, CPU, m) {
  opforge::impl(m, "blend", &wrapper_blend);
  opforge::impl(m, "blend.out", &wrapper_blend_out);
  opforge::impl(m, "nudge_", &wrapper_nudge_);
}
// [deferred_dispatch_registrations]

// [dispatch_namespace]
cpu
// [dispatch_namespaced_definitions]
at::Tensor blend(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight) {
  return wrapper_blend(self, other, weight);
}

at::Tensor & blend_out(at::Tensor & out, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight) {
  return wrapper_blend_out(self, other, weight, out);
}

at::Tensor & blend_outf(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out) {
  return wrapper_blend_out(self, other, weight, out);
}

at::Tensor & nudge_(at::Tensor & self, at::TensorList others) {
  return wrapper_nudge_(self, others);
}
// [ns_epilogue]
} // namespace at
