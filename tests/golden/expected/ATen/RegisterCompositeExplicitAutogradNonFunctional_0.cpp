// [extra_cuda_headers]

// [external_backend_headers]

// [dispatch_headers]
#include <ATen/Functions.h>
// [ops_headers]
#include <ATen/CompositeExplicitAutogradNonFunctionalFunctions.h>
#include <ATen/NativeFunctions.h>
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
using Structured = opforge::Structured<Base, StructuredDevice, OutputCount>;
// [dispatch_definitions]
// [ns_prologue]
#include "opforge/Register.h"
#include "opforge/Structured.h"

namespace at {
// [dispatch_anonymous_definitions]
at::Tensor wrapper_glaze(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  at::Structured<at::meta::structured_glaze, 1> _op;
  _op.meta(self, window, opforge::borrow(mask));
  at::_ops::glaze_out::call(self, window, mask, _op.outputs[0]);
  return _op.outputs.take(0);
}

at::Tensor & wrapper_glaze_(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  at::Structured<at::meta::structured_glaze, 1> _op(opforge::in_place, self);
  _op.meta(self, window, opforge::borrow(mask));
  at::_ops::glaze_out::call(self, window, mask, _op.outputs[0]);
  _op.outputs.write_back();
  return self;
}

at::Tensor wrapper_blend(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight) {
  at::Structured<at::meta::structured_blend, 1> _op;
  _op.meta(self, other, weight);
  at::_ops::blend_out::call(self, other, weight, _op.outputs[0]);
  return _op.outputs.take(0);
}

at::Tensor wrapper_peel_copy(const at::Tensor & self, int64_t dim) {
  return at::native::peel_copy(self, dim);
}
// [static_init_dispatch_registrations]
TORCH_LIBRARY_IMPL(aten, CompositeExplicitAutogradNonFunctional, m) {
  opforge::impl(m, "glaze", &wrapper_glaze);
  opforge::impl(m, "glaze_", &wrapper_glaze_);
  opforge::impl(m, "blend", &wrapper_blend);
  opforge::impl(m, "peel_copy", &wrapper_peel_copy);
}
// [deferred_dispatch_registrations]

// [dispatch_namespace]
compositeexplicitautogradnonfunctional
// [dispatch_namespaced_definitions]
at::Tensor glaze(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  return wrapper_glaze(self, window, mask);
}

at::Tensor & glaze_(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  return wrapper_glaze_(self, window, mask);
}

at::Tensor blend(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight) {
  return wrapper_blend(self, other, weight);
}

at::Tensor peel_copy(const at::Tensor & self, int64_t dim) {
  return wrapper_peel_copy(self, dim);
}
// [ns_epilogue]
} // namespace at
