// The steps that every functionalization kernel takes, out of line so that each kernel is only calls.
#pragma once

#include <ATen/FunctionalTensorWrapper.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <algorithm>
#include <optional>
#include <vector>

namespace opforge {

namespace functional = at::functionalization::impl;

// Whether a wrapper first catches up with writes to its aliases. A view need not: it reads no data.
enum Freshness { stale, synced };

template <class Result, class Tensors>
C10_NOINLINE Result unwrap_as(const Tensors& tensors, Freshness freshness) {
  if (!functional::isFunctionalTensor(tensors)) {
    if constexpr (std::is_same_v<Result, Tensors>) {
      return tensors;
    } else {
      return Result(tensors.begin(), tensors.end());
    }
  }
  if (freshness == synced) {
    functional::sync(tensors);
  }
  return functional::from_functional_tensor(tensors);
}

inline at::Tensor unwrap(const at::Tensor& tensor, Freshness freshness = synced) {
  return unwrap_as<at::Tensor>(tensor, freshness);
}

inline std::optional<at::Tensor> unwrap(const std::optional<at::Tensor>& tensor, Freshness freshness = synced) {
  return unwrap_as<std::optional<at::Tensor>>(tensor, freshness);
}

inline std::vector<at::Tensor> unwrap(const at::ITensorListRef& tensors, Freshness freshness = synced) {
  return unwrap_as<std::vector<at::Tensor>>(tensors, freshness);
}

inline c10::List<std::optional<at::Tensor>> unwrap(
    const c10::List<std::optional<at::Tensor>>& tensors,
    Freshness freshness = synced) {
  return unwrap_as<c10::List<std::optional<at::Tensor>>>(tensors, freshness);
}

template <class... Tensors>
bool all_functional(const Tensors&... tensors) {
  return (functional::isFunctionalTensor(tensors) && ...);
}

template <class Tensors>
bool is_on_xla(const Tensors& tensors) {
  if constexpr (std::is_same_v<Tensors, at::Tensor>) {
    return tensors.device().is_xla();
  } else {
    return false;
  }
}

[[noreturn]] C10_NOINLINE inline void refuse_write_to_plain_tensor() {
  TORCH_INTERNAL_ASSERT(
      false,
      "mutating a non-functional tensor with a functional tensor is not allowed.",
      " Please ensure that all of your inputs are wrapped inside of a functionalize() call.");
}

// A functional input must not leak into a plain tensor. XLA's are always functional, and may.
template <class... Tensors>
C10_NOINLINE void check_inputs_are_plain(const Tensors&... inputs) {
  if (!(is_on_xla(inputs) || ...) && (functional::isFunctionalTensor(inputs) || ...)) {
    refuse_write_to_plain_tensor();
  }
}

template <class Tensors, class Values>
C10_NOINLINE void update_as(const Tensors& wrapper, const Values& value) {
  const auto before = functional::from_functional_tensor(wrapper);
  functional::replace_(wrapper, value);
  functional::commit_update(wrapper);
  functional::sync(wrapper);
  functional::propagate_xla_data_direct(before, functional::from_functional_tensor(wrapper));
}

// Makes `value` the content of a functional tensor, and so of all its aliases.
template <class Values>
void update(const at::Tensor& wrapper, const Values& value) {
  if constexpr (std::is_same_v<Values, at::Tensor>) {
    update_as(wrapper, value);
  } else {
    update_as(at::ITensorListRef(wrapper), at::ITensorListRef(value));
  }
}

inline void update(const at::ITensorListRef& wrappers, const at::ITensorListRef& values) {
  update_as(wrappers, values);
}

// While it lives, calls skip functionalization and go to the kernels of the plain tensors.
struct Unwrapped {
  C10_NOINLINE Unwrapped() {}
  C10_NOINLINE ~Unwrapped() {}
  at::AutoDispatchSkipFunctionalize guard;
};

// While it lives, calls on meta tensors are hidden from the given transforms and modes too.
struct MetaRun {
  C10_NOINLINE explicit MetaRun(c10::DispatchKeySet hidden_from) : excluded(hidden_from) {}
  C10_NOINLINE ~MetaRun() {}
  at::AutoDispatchSkipFunctionalize guard;
  c10::impl::ExcludeDispatchKeyGuard excluded;
};

// These backends do not track strides, so a view's come from running it on meta tensors.
inline bool lacks_strides(const at::Tensor& tensor) {
  const auto keys = tensor.key_set();
  return keys.has_backend(c10::BackendComponent::XLABit) || keys.has_backend(c10::BackendComponent::LazyBit);
}

inline at::functionalization::InverseReturnMode inverse_mode(bool reapply_views) {
  using Mode = at::functionalization::InverseReturnMode;
  return reapply_views ? Mode::ViewOrScatterInverse : Mode::NeverView;
}

inline bool is_symbolic(const c10::SymInt& value) {
  return value.is_symbolic();
}

inline bool is_symbolic(c10::SymIntArrayRef values) {
  return std::any_of(values.begin(), values.end(), [](const c10::SymInt& value) { return value.is_symbolic(); });
}

inline bool is_symbolic(const std::optional<c10::SymInt>& value) {
  return value.has_value() && is_symbolic(*value);
}

inline bool is_symbolic(const at::OptionalSymIntArrayRef& values) {
  return values.has_value() && is_symbolic(*values);
}

} // namespace opforge
