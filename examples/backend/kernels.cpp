// The kernels that pebble.yaml lists. They compute on a CPU tensor over the device's own memory.
#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/NativeFunctions.h>

#include "PrivateUse1NativeFunctions.h"
#include "opforge/Iterator.h"

namespace pebble {
namespace {

constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

c10::Allocator* allocator() {
  return c10::GetAllocator(c10::DeviceType::PrivateUse1);
}

at::Tensor on_host(const at::Tensor& tensor) {
  if (tensor.is_cpu()) {
    return tensor;
  }
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.dtype());
}

} // namespace

at::Tensor Kernels::empty(
    at::IntArrayRef size,
    std::optional<at::ScalarType> dtype,
    std::optional<at::Layout>,
    std::optional<at::Device>,
    std::optional<bool>,
    std::optional<at::MemoryFormat> memory_format) {
  return at::detail::empty_generic(size, allocator(), kKeys, c10::dtype_or_default(dtype), memory_format);
}

at::Tensor Kernels::empty_strided(
    at::IntArrayRef size,
    at::IntArrayRef stride,
    std::optional<at::ScalarType> dtype,
    std::optional<at::Layout>,
    std::optional<at::Device>,
    std::optional<bool>) {
  return at::detail::empty_strided_generic(size, stride, allocator(), kKeys, c10::dtype_or_default(dtype));
}

const at::Tensor& Kernels::resize_(
    const at::Tensor& self,
    at::IntArrayRef size,
    std::optional<at::MemoryFormat> memory_format) {
  return at::native::resize_(self, size, memory_format);
}

at::Tensor Kernels::as_strided(
    const at::Tensor& self,
    at::IntArrayRef size,
    at::IntArrayRef stride,
    std::optional<int64_t> storage_offset) {
  return at::native::as_strided_tensorimpl(self, size, stride, storage_offset);
}

at::Tensor Kernels::view(const at::Tensor& self, at::IntArrayRef size) {
  return at::native::view(self, size);
}

at::Tensor Kernels::_copy_from(const at::Tensor& self, const at::Tensor& dst, bool) {
  on_host(dst).copy_(on_host(self));
  return dst;
}

at::Tensor Kernels::_copy_from_and_resize(const at::Tensor& self, const at::Tensor& dst) {
  return _copy_from(self, dst.resize_(self.sizes()), false);
}

at::Scalar Kernels::_local_scalar_dense(const at::Tensor& self) {
  return on_host(self).item();
}

at::Tensor Kernels::relu(const at::Tensor& self) {
  return on_host(self).relu().to(self.device());
}

// A structured kernel gets an `out` that has its final sizes and dtype, and arguments that are checked.

at::Tensor& Kernels::add_out(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha, at::Tensor& out) {
  at::Tensor result = on_host(out);
  at::add_out(result, on_host(self), on_host(other), alpha);
  return out;
}

at::Tensor& Kernels::mul_out(const at::Tensor& self, const at::Tensor& other, at::Tensor& out) {
  at::Tensor result = on_host(out);
  at::mul_out(result, on_host(self), on_host(other));
  return out;
}

at::Tensor& Kernels::mm_out(const at::Tensor& self, const at::Tensor& mat2, at::Tensor& out) {
  at::Tensor result = on_host(out);
  at::mm_out(result, on_host(self), on_host(mat2));
  return out;
}

void Kernels::neg_out_meta(at::meta::structured_neg& op, const at::Tensor& self) {
  TORCH_CHECK(self.scalar_type() == at::kFloat, "pebble negates only float32");
  op.build_borrowing_unary_op(op.maybe_get_output(0), self);
}

at::Tensor& Kernels::neg_out(const at::Tensor&, at::Tensor& out) {
  opforge::iterator_of(out).for_each([](char** data, const int64_t* strides, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      *reinterpret_cast<float*>(data[0] + i * strides[0]) = -*reinterpret_cast<float*>(data[1] + i * strides[1]);
    }
  });
  return out;
}

} // namespace pebble
