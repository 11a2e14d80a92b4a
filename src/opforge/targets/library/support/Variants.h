// The helpers that ATen's templates give to generated variants and functionalization kernels.
#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/FunctionalStorageImpl.h>
#include <ATen/native/Resize.h>

// Functionalize.h names this for ATen's views. Before view metas were classes, it was in a header
// that PyTorch does not install.
#ifndef FUNCTIONALIZATION_VIEWMETA_NAME
namespace at::functionalization {
enum class InverseReturnMode { AlwaysView, NeverView, ViewOrScatterInverse };
} // namespace at::functionalization
#endif

#include "Functionalize.h"

namespace opforge::library {

// Applies `change` to each tensor of an argument, and gives the results in a form that owns them.
template <class Change>
std::optional<at::Tensor> mapped(const std::optional<at::Tensor>& tensor, Change change) {
  return tensor ? std::optional<at::Tensor>(change(*tensor)) : std::nullopt;
}

template <class Change>
std::vector<at::Tensor> mapped(at::ITensorListRef tensors, Change change) {
  std::vector<at::Tensor> changed;
  for (const at::Tensor& tensor : tensors) {
    changed.push_back(change(tensor));
  }
  return changed;
}

// ---- Generated functional and out variants

inline at::Tensor clone_arg(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.clone() : tensor;
}

inline std::optional<at::Tensor> clone_arg(const std::optional<at::Tensor>& tensor) {
  return mapped(tensor, [](const at::Tensor& item) { return clone_arg(item); });
}

inline std::vector<at::Tensor> clone_arg(at::TensorList tensors) {
  return mapped(at::ITensorListRef(tensors), [](const at::Tensor& item) { return clone_arg(item); });
}

inline void resize_out_helper(const at::Tensor& out, const at::Tensor& result) {
  TORCH_CHECK(
      out.dtype() == result.dtype() && out.device() == result.device(),
      "Expected out tensor to be ", result.dtype(), " on ", result.device(), ", but got ", out.dtype(), " on ",
      out.device());
  at::native::resize_output_symint(out, result.sym_sizes());
}

inline void resize_out_helper(at::TensorList outs, at::TensorList results) {
  TORCH_CHECK(outs.size() == results.size(), "Expected ", results.size(), " out tensors, but got ", outs.size());
  for (size_t index = 0; index < outs.size(); ++index) {
    resize_out_helper(outs[index], results[index]);
  }
}

inline void copy_arg(const at::Tensor& out, const at::Tensor& result) {
  out.copy_(result);
}

inline void copy_arg(const std::optional<at::Tensor>& out, const std::optional<at::Tensor>& result) {
  if (out && result) {
    out->copy_(*result);
  }
}

inline void copy_arg(at::TensorList outs, at::TensorList results) {
  for (size_t index = 0; index < outs.size(); ++index) {
    outs[index].copy_(results[index]);
  }
}

// ---- Functionalization, which first tries an in-place call on meta tensors for its checks

inline bool disable_meta_reference() {
  return false;
}

inline constexpr c10::DispatchKeySet exclude_keys_for_meta_dispatch = c10::functorch_transforms_ks |
    c10::DispatchKeySet({c10::DispatchKey::FuncTorchDynamicLayerBackMode,
                         c10::DispatchKey::FuncTorchDynamicLayerFrontMode,
                         c10::DispatchKey::Python,
                         c10::DispatchKey::PreDispatch});

inline at::Tensor to_meta(const at::Tensor& tensor) {
  if (!tensor.defined()) {
    return tensor;
  }
  return at::detail::empty_strided_symint_meta(tensor.sym_sizes(), tensor.sym_strides(), tensor.scalar_type());
}

inline std::optional<at::Tensor> to_meta(const std::optional<at::Tensor>& tensor) {
  return mapped(tensor, [](const at::Tensor& item) { return to_meta(item); });
}

inline std::vector<at::Tensor> to_meta(at::ITensorListRef tensors) {
  return mapped(tensors, [](const at::Tensor& item) { return to_meta(item); });
}

inline c10::List<std::optional<at::Tensor>> to_meta(const c10::List<std::optional<at::Tensor>>& tensors) {
  c10::List<std::optional<at::Tensor>> metas;
  for (const std::optional<at::Tensor> tensor : tensors) {
    metas.push_back(to_meta(tensor));
  }
  return metas;
}

} // namespace opforge::library
