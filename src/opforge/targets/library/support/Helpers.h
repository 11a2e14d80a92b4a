// Stands in for PyTorch's FunctionsManual.h, of whose functions the wheel exports only these.
#pragma once

#include <ATen/TensorGeometry.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/List.h>
#include <ATen/ops/_efficientzerotensor.h>
#include <ATen/ops/real.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/saved_variable.h>

namespace torch::autograd::generated {

using torch::autograd::TypeAndSize;

// Apart from PyTorch's functions of these names, which an author's header may bring in later.
inline namespace for_libraries {

template <class Owner>
std::vector<at::Tensor> unpack_list(const std::vector<SavedVariable>& saved, const Owner& owner) {
  std::vector<at::Tensor> tensors;
  for (const SavedVariable& one : saved) {
    tensors.push_back(one.unpack(owner));
  }
  return tensors;
}

inline c10::List<std::optional<at::Tensor>> unpack_opt_list(const std::vector<SavedVariable>& saved) {
  c10::List<std::optional<at::Tensor>> tensors;
  for (const at::Tensor& tensor : unpack_list(saved, nullptr)) {
    tensors.push_back(tensor.defined() ? std::optional(tensor) : std::nullopt);
  }
  return tensors;
}

} // namespace for_libraries

namespace details {

TORCH_API bool any_variable_defined(const variable_list&);
TORCH_API at::Tensor apply_loss_reduction(const at::Tensor&, int64_t);
TORCH_API void copy_range(variable_list&, IndexRange, const at::Tensor&);
TORCH_API void copy_range(variable_list&, IndexRange, at::ArrayRef<at::Tensor>);
TORCH_API at::Tensor copysign_tensor_self_backward(const at::Tensor&, const at::Tensor&, const at::Tensor&);
TORCH_API at::Tensor toNonOptFwGrad(const std::optional<at::Tensor>&);
TORCH_API at::Tensor toNonOptPrimal(const std::optional<at::Tensor>&);
TORCH_API at::Tensor toNonOptTensor(const std::optional<at::Tensor>&);
TORCH_API void update_wrapped_number(at::Tensor&, at::Tensor&);

} // namespace details
} // namespace torch::autograd::generated

// What formulas call without a namespace. Each has the name and the meaning that it has in ATen's.
namespace opforge::formulas {

using torch::autograd::generated::details::any_variable_defined;
using torch::autograd::generated::details::apply_loss_reduction;
using torch::autograd::generated::details::copysign_tensor_self_backward;
using torch::autograd::generated::details::toNonOptFwGrad;
using torch::autograd::generated::details::toNonOptPrimal;
using torch::autograd::generated::details::toNonOptTensor;

// The gradient of a real input is real, even if the result was complex.
inline at::Tensor handle_r_to_c(at::ScalarType input, const at::Tensor& gradient) {
  return gradient.is_complex() && !at::isComplexType(input) ? at::real(gradient) : gradient;
}

inline at::Tensor handle_r_to_c(const at::Tensor& input, const at::Tensor& gradient) {
  return handle_r_to_c(input.scalar_type(), gradient);
}

inline at::Tensor maybe_multiply(const at::Tensor& tensor, const at::Scalar& factor) {
  return !factor.isSymbolic() && !factor.isBoolean() && factor.equal(1) ? tensor : tensor * factor;
}

[[noreturn]] inline at::Tensor not_implemented(const char* name, const char* reason = "") {
  C10_THROW_ERROR(NotImplementedError, c10::str("the derivative for '", name, "' is not implemented. ", reason));
}

[[noreturn]] inline std::vector<at::Tensor> not_implemented_list(const char* name, const char* reason = "") {
  not_implemented(name, reason);
}

inline std::optional<at::Tensor> wrap_opt_if(const at::Tensor& tensor, bool is_present) {
  return is_present ? std::optional(tensor) : std::nullopt;
}

inline bool isDefined(const std::optional<at::Tensor>& tensor) {
  return tensor && tensor->defined();
}

inline bool isFwGradDefined(const std::optional<at::Tensor>& tensor) {
  return toNonOptFwGrad(tensor).defined();
}

inline c10::SymIntArrayRef strides_or_error(const at::Tensor& tensor, const char* name) {
  TORCH_CHECK(tensor.layout() == at::kStrided, "a formula needs the strides of '", name, "', which has none");
  return tensor.sym_strides();
}

template <class Take>
auto of_each(at::ITensorListRef tensors, Take take) {
  std::vector<decltype(take(at::Tensor()))> parts;
  for (const at::Tensor& tensor : tensors) {
    parts.push_back(take(tensor));
  }
  return parts;
}

inline std::vector<std::vector<int64_t>> to_args_sizes(at::ITensorListRef tensors) {
  return of_each(tensors, [](const at::Tensor& tensor) { return tensor.sizes().vec(); });
}

inline std::vector<std::vector<c10::SymInt>> to_args_sizes_symint(at::ITensorListRef tensors) {
  return of_each(tensors, [](const at::Tensor& tensor) { return tensor.sym_sizes().vec(); });
}

inline std::vector<at::ScalarType> to_args_scalartypes(at::ITensorListRef tensors) {
  return of_each(tensors, [](const at::Tensor& tensor) { return tensor.scalar_type(); });
}

} // namespace opforge::formulas
