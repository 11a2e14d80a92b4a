// The class that completes a structured operator: it gives the meta function its outputs.
//
// One class serves the functional, in-place and out forms, and all the work is in Outputs, which
// is compiled once per output count rather than once per operator.
#pragma once

#include <ATen/TensorMeta.h>
#include <ATen/core/Tensor.h>
#include <ATen/native/Resize.h>
#include <c10/core/DeviceGuard.h>

#include <array>
#include <optional>
#include <type_traits>

namespace opforge {

enum OutputMode { allocate_outputs, in_place, resize_outputs };

// The guard of a backend that has one device.
struct NoGuard {};

inline at::OptionalTensorRef borrow(const std::optional<at::Tensor>& tensor) {
  return tensor && tensor->defined() ? at::OptionalTensorRef(*tensor) : at::OptionalTensorRef();
}

inline at::OptionalScalarRef borrow(const std::optional<at::Scalar>& scalar) {
  return scalar ? at::OptionalScalarRef(&*scalar) : at::OptionalScalarRef();
}

inline void check_fits_in_place(const at::Tensor& self, at::IntArrayRef sizes, const at::TensorOptions& options) {
  TORCH_CHECK(
      self.dtype() == options.dtype(),
      "Bad in-place call: input tensor dtype ", self.dtype(), " and output tensor dtype ", options.dtype(),
      " should match");
  TORCH_CHECK(
      self.device() == options.device(),
      "Bad in-place call: input tensor device ", self.device(), " and output tensor device ", options.device(),
      " should match");
  TORCH_CHECK(
      self.sizes() == sizes,
      "Bad in-place call: input tensor size ", self.sizes(), " and output tensor size ", sizes, " should match");
}

// An out tensor that has the right sizes keeps its strides.
inline void fit_out(
    const at::Tensor& out,
    at::IntArrayRef sizes,
    at::IntArrayRef strides,
    const at::TensorOptions& options) {
  TORCH_CHECK(
      out.dtype() == options.dtype(),
      "Expected out tensor to have dtype ", options.dtype(), ", but got ", out.dtype(), " instead");
  TORCH_CHECK(
      out.device() == options.device(),
      "Expected out tensor to have device ", options.device(), ", but got ", out.device(), " instead");
  if (!at::native::resize_output(out, sizes)) {
    return;
  }
  const auto format = options.memory_format_opt();
  TORCH_INTERNAL_ASSERT(strides.empty() || !format, "a meta function gave both strides and a memory format");
  if (format) {
    out.unsafeGetTensorImpl()->empty_tensor_restride(*format);
  } else if (!strides.empty()) {
    out.as_strided_(sizes, strides);
  }
}

template <class Device, size_t Count>
class Outputs {
 public:
  Outputs() = default;
  C10_NOINLINE ~Outputs() {}

  template <class... Tensors>
  void give(OutputMode mode, Tensors&... given) {
    mode_ = mode;
    given_ = {&given...};
  }

  // With `exact_strides`, a given tensor that has other strides gets a stand-in until write_back.
  C10_NOINLINE void set(
      int64_t index,
      at::IntArrayRef sizes,
      at::IntArrayRef strides,
      const at::TensorOptions& options,
      bool exact_strides) {
    if constexpr (!std::is_same_v<typename Device::Guard, NoGuard>) {
      if (const auto device = guard_.current_device()) {
        TORCH_INTERNAL_ASSERT(*device == options.device(), "structured kernels don't support multi-device outputs");
      } else {
        guard_.reset_device(options.device());
      }
    }
    if (mode_ == allocate_outputs) {
      owned_[index] = strides.empty() ? Device::empty(sizes, options) : Device::empty(sizes, strides, options);
      return;
    }
    const at::Tensor& given = *given_[index];
    if (mode_ == in_place) {
      check_fits_in_place(given, sizes, options);
    } else {
      fit_out(given, sizes, strides, options);
    }
    if (exact_strides && given.strides() != strides) {
      owned_[index] = Device::empty(sizes, strides, options);
    }
  }

  // The tensor that the kernel writes to.
  at::Tensor& operator[](int64_t index) {
    return given_[index] && !owned_[index].defined() ? *given_[index] : owned_[index];
  }

  // The tensor that the caller gets.
  const at::Tensor& result(int64_t index) const {
    return given_[index] ? *given_[index] : owned_[index];
  }

  at::Tensor&& take(int64_t index) {
    return std::move(owned_[index]);
  }

  C10_NOINLINE void write_back() {
    for (size_t index = 0; index < Count; ++index) {
      if (C10_UNLIKELY(owned_[index].defined())) {
        given_[index]->copy_(owned_[index]);
      }
    }
  }

 private:
  OutputMode mode_ = allocate_outputs;
  std::array<at::Tensor*, Count> given_{};
  std::array<at::Tensor, Count> owned_;
  typename Device::Guard guard_;
};

// `Names` is DimnameList in the releases that have named tensors, and else empty.
template <class Base, class Device, size_t Count, class... Names>
struct Structured final : Base {
  // Out of line, so that the three forms share the code that builds and destroys the base.
  C10_NOINLINE Structured() {}
  C10_NOINLINE ~Structured() override {}

  template <class... Tensors>
  C10_ALWAYS_INLINE explicit Structured(OutputMode mode, Tensors&... given) : Structured() {
    outputs.give(mode, given...);
  }

  void set_output_strided(
      int64_t index,
      at::IntArrayRef sizes,
      at::IntArrayRef strides,
      at::TensorOptions options,
      Names... names) override {
    outputs.set(index, sizes, strides, options, /*exact_strides=*/true);
    announce(index, sizes, strides, options, names...);
  }

  void set_output_raw_strided(
      int64_t index,
      at::IntArrayRef sizes,
      at::IntArrayRef strides,
      at::TensorOptions options,
      Names... names) override {
    outputs.set(index, sizes, strides, options, /*exact_strides=*/false);
    announce(index, sizes, strides, options, names...);
  }

  const at::Tensor& maybe_get_output(int64_t index) override {
    return outputs[index];
  }

  Outputs<Device, Count> outputs;

 private:
  // A base such as TensorIteratorBase overrides set_output_raw_strided to learn of each output.
  static constexpr bool base_listens = !std::is_same_v<
      decltype(&Base::set_output_raw_strided),
      decltype(&at::impl::MetaBase::set_output_raw_strided)>;

  C10_ALWAYS_INLINE void announce(
      [[maybe_unused]] int64_t index,
      [[maybe_unused]] at::IntArrayRef sizes,
      [[maybe_unused]] at::IntArrayRef strides,
      [[maybe_unused]] const at::TensorOptions& options,
      Names... names) {
    (Device::name(outputs.result(index), names), ...);
    if constexpr (base_listens) {
      Base::set_output_raw_strided(index, sizes, strides, options, names...);
    }
  }
};

} // namespace opforge
