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

using Tensors = std::vector<at::Tensor>;
using OptionalTensors = c10::List<std::optional<at::Tensor>>;

// A local whose destructor is one call. Inlined, those of tensors would be most of each kernel.
template <class T>
struct Local {
  C10_NOINLINE ~Local() {}
  T value;
};

// Whether a wrapper first catches up with writes to its aliases. A view need not: it reads no data.
enum Freshness { stale, synced };

template <class Result, class Given>
Result unwrap_as(const Given& tensors, Freshness freshness) {
  if (!functional::isFunctionalTensor(tensors)) {
    if constexpr (std::is_same_v<Result, Given>) {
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

// For each kind of argument: `unwrap` gives the plain tensors inside it, and `on_meta` gives meta
// tensors like them, made by the `to_meta` that the including file defines.
#define OPFORGE_FOR_TENSORS(Result, Given)                                                   \
  C10_NOINLINE inline Local<Result> unwrap(Given tensors, Freshness freshness = synced) {    \
    return {unwrap_as<Result>(tensors, freshness)};                                          \
  }                                                                                          \
  C10_NOINLINE inline Local<Result> on_meta(Result (*to_meta)(Given), Given tensors) {       \
    return {to_meta(tensors)};                                                               \
  }
OPFORGE_FOR_TENSORS(at::Tensor, const at::Tensor&)
OPFORGE_FOR_TENSORS(std::optional<at::Tensor>, const std::optional<at::Tensor>&)
OPFORGE_FOR_TENSORS(Tensors, at::ITensorListRef)
OPFORGE_FOR_TENSORS(OptionalTensors, const OptionalTensors&)
#undef OPFORGE_FOR_TENSORS

template <class... Given>
C10_NOINLINE bool all_functional(const Given&... tensors) {
  return (functional::isFunctionalTensor(tensors) && ...);
}

template <class Given>
bool is_on_xla(const Given& tensors) {
  if constexpr (std::is_same_v<Given, at::Tensor>) {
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
template <class... Given>
C10_NOINLINE void check_inputs_are_plain(const Given&... inputs) {
  if (!(is_on_xla(inputs) || ...) && (functional::isFunctionalTensor(inputs) || ...)) {
    refuse_write_to_plain_tensor();
  }
}

template <class Given>
C10_NOINLINE void update_as(const Given& wrapper, const Given& value) {
  const auto before = functional::from_functional_tensor(wrapper);
  functional::replace_(wrapper, value);
  functional::commit_update(wrapper);
  functional::sync(wrapper);
  functional::propagate_xla_data_direct(before, functional::from_functional_tensor(wrapper));
}

// Makes `value` the content of a functional tensor, and so of all its aliases.
template <class Given, class Value>
C10_NOINLINE void update(const Given& wrapper, const Value& value) {
  if constexpr (std::is_same_v<Given, at::Tensor> && std::is_same_v<Value, at::Tensor>) {
    update_as<at::Tensor>(wrapper, value);
  } else {
    update_as(at::ITensorListRef(wrapper), at::ITensorListRef(value));
  }
}

// Until it ends, calls skip functionalization and go to the kernels of the plain tensors.
class Unwrapped {
 public:
  C10_NOINLINE Unwrapped() : guard_(std::in_place) {}
  C10_NOINLINE ~Unwrapped() {}

  C10_NOINLINE void end() {
    guard_.reset();
  }

 private:
  std::optional<at::AutoDispatchSkipFunctionalize> guard_;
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
