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
at::Tensor wrapper_glaze(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  at::Structured<at::native::structured_glaze_out_cpu, 1> _op;
  const auto _precomputed = _op.meta(self, window, opforge::borrow(mask));
  _op.impl(self, _precomputed.height, _precomputed.width, opforge::borrow(mask), _op.outputs[0]);
  return _op.outputs.take(0);
}

at::Tensor & wrapper_glaze_(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  at::Structured<at::native::structured_glaze_out_cpu, 1> _op(opforge::in_place, self);
  const auto _precomputed = _op.meta(self, window, opforge::borrow(mask));
  _op.impl(self, _precomputed.height, _precomputed.width, opforge::borrow(mask), _op.outputs[0]);
  _op.outputs.write_back();
  return self;
}

at::Tensor & wrapper_glaze_out(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out) {
  at::Structured<at::native::structured_glaze_out_cpu, 1> _op(opforge::resize_outputs, out);
  const auto _precomputed = _op.meta(self, window, opforge::borrow(mask));
  _op.impl(self, _precomputed.height, _precomputed.width, opforge::borrow(mask), _op.outputs[0]);
  _op.outputs.write_back();
  return out;
}
// [static_init_dispatch_registrations]
TORCH_LIBRARY_IMPL(aten, CPU, m) {
  opforge::impl(m, "glaze", &wrapper_glaze);
  opforge::impl(m, "glaze_", &wrapper_glaze_);
  opforge::impl(m, "glaze.out", &wrapper_glaze_out);
}
// [deferred_dispatch_registrations]

// [dispatch_namespace]
cpu
// [dispatch_namespaced_definitions]
at::Tensor glaze(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  return wrapper_glaze(self, window, mask);
}

at::Tensor & glaze_(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  return wrapper_glaze_(self, window, mask);
}

at::Tensor & glaze_out(at::Tensor & out, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  return wrapper_glaze_out(self, window, mask, out);
}

at::Tensor & glaze_outf(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out) {
  return wrapper_glaze_out(self, window, mask, out);
}
// [ns_epilogue]
} // namespace at
