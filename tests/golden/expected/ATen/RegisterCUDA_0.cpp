// [extra_cuda_headers]
#include <c10/cuda/CUDAGuard.h>
#include <ATen/cuda/ATenCUDAGeneral.h>
#include <ATen/cuda/CUDADevice.h>
#include <ATen/cuda/CUDAContext.h>
// [external_backend_headers]

// [dispatch_headers]
#include <ATen/cuda/EmptyTensor.h>
// [ops_headers]
#include <ATen/CUDAFunctions.h>
#include <ATen/NativeFunctions.h>
// [dispatch_helpers]
using at::native::resize_output;

struct StructuredDevice {
  using Guard = c10::cuda::OptionalCUDAGuard;
  static at::Tensor empty(at::IntArrayRef sizes, const at::TensorOptions& options) {
    return at::detail::empty_cuda(sizes, options);
  }
  static at::Tensor empty(at::IntArrayRef sizes, at::IntArrayRef strides, const at::TensorOptions& options) {
    return at::detail::empty_strided_cuda(sizes, strides, options);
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
  std::optional<c10::Device> _device;
  c10::impl::check_and_update_common_device(_device, self, "wrapper_CUDA_glaze", "self");
  c10::impl::check_and_update_common_device(_device, mask, "wrapper_CUDA_glaze", "mask");
  at::Structured<at::native::structured_glaze_out_cuda, 1> _op;
  const auto _precomputed = _op.meta(self, window, opforge::borrow(mask));
  _op.impl(self, _precomputed.height, _precomputed.width, opforge::borrow(mask), _op.outputs[0]);
  return _op.outputs.take(0);
}

at::Tensor & wrapper_glaze_(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  std::optional<c10::Device> _device;
  c10::impl::check_and_update_common_device(_device, self, "wrapper_CUDA_glaze_", "self");
  c10::impl::check_and_update_common_device(_device, mask, "wrapper_CUDA_glaze_", "mask");
  at::Structured<at::native::structured_glaze_out_cuda, 1> _op(opforge::in_place, self);
  const auto _precomputed = _op.meta(self, window, opforge::borrow(mask));
  _op.impl(self, _precomputed.height, _precomputed.width, opforge::borrow(mask), _op.outputs[0]);
  _op.outputs.write_back();
  return self;
}

at::Tensor & wrapper_glaze_out(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out) {
  std::optional<c10::Device> _device;
  c10::impl::check_and_update_common_device(_device, out, "wrapper_CUDA_glaze_out_out", "out");
  c10::impl::check_and_update_common_device(_device, self, "wrapper_CUDA_glaze_out_out", "self");
  c10::impl::check_and_update_common_device(_device, mask, "wrapper_CUDA_glaze_out_out", "mask");
  at::Structured<at::native::structured_glaze_out_cuda, 1> _op(opforge::resize_outputs, out);
  const auto _precomputed = _op.meta(self, window, opforge::borrow(mask));
  _op.impl(self, _precomputed.height, _precomputed.width, opforge::borrow(mask), _op.outputs[0]);
  _op.outputs.write_back();
  return out;
}

at::Tensor wrapper_blend(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight) {
  at::Structured<at::native::structured_ufunc_blend_CUDA, 1> _op;
  _op.meta(self, other, weight);
  _op.impl(self, other, weight, _op.outputs[0]);
  return _op.outputs.take(0);
}

at::Tensor & wrapper_blend_out(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out) {
  at::Structured<at::native::structured_ufunc_blend_CUDA, 1> _op(opforge::resize_outputs, out);
  _op.meta(self, other, weight);
  _op.impl(self, other, weight, _op.outputs[0]);
  _op.outputs.write_back();
  return out;
}

at::Tensor & wrapper_nudge_(at::Tensor & self, at::TensorList others) {
  std::optional<c10::Device> _device;
  c10::impl::check_and_update_common_device(_device, self, "wrapper_CUDA__nudge_", "self");
  c10::impl::check_and_update_common_device(_device, others, "wrapper_CUDA__nudge_", "others");
  const c10::OptionalDeviceGuard _guard(at::device_of(self));
  return at::native::nudge_(self, others);
}

at::Tensor wrapper_ramp(c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory) {
  at::globalContext().lazyInitDevice(c10::DeviceType::CUDA);
  const c10::DeviceGuard _guard(c10::device_or_default(device));
  return at::native::ramp(steps.guard_int(__FILE__, __LINE__), dtype, layout, device, pin_memory);
}

at::Tensor wrapper_peel(const at::Tensor & self, int64_t dim) {
  return at::native::peel(self, dim);
}
// [static_init_dispatch_registrations]
TORCH_LIBRARY_IMPL(aten, CUDA, m) {
  opforge::impl(m, "glaze", &wrapper_glaze);
  opforge::impl(m, "glaze_", &wrapper_glaze_);
  opforge::impl(m, "glaze.out", &wrapper_glaze_out);
  opforge::impl(m, "blend", &wrapper_blend);
  opforge::impl(m, "blend.out", &wrapper_blend_out);
  opforge::impl(m, "nudge_", &wrapper_nudge_);
  opforge::impl(m, "ramp", &wrapper_ramp);
  opforge::impl(m, "peel", &wrapper_peel);
}
// [deferred_dispatch_registrations]

// [dispatch_namespace]
cuda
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
