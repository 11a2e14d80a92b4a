// Keeps a structured kernel from reading memory that it has already overwritten.
//
// Where ATen's operators raise, so does this. Where they allow memory to be shared, they count on
// working element by element, which a library's kernel need not. It gets a copy of the input.
#pragma once

#include <ATen/MemoryOverlap.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include "Boxed.h"

namespace opforge::library {

inline bool shares_storage(const at::Tensor& one, const at::Tensor& other) {
  return one.has_storage() && other.has_storage() && one.storage().is_alias_of(other.storage());
}

// The tensors of torch.func have no storage, but know their bases.
inline bool shares_memory(const at::Tensor& one, const at::Tensor& other) {
  const auto base = [](const at::Tensor& tensor) { return (tensor.is_view() ? tensor._base() : tensor).unsafeGetTensorImpl(); };
  return one.defined() && other.defined() && (base(one) == base(other) || shares_storage(one, other));
}

// Whether the kernel must not read `input` as it writes to `output`.
using Hazard = bool (*)(const c10::OperatorHandle&, const at::Tensor& output, const at::Tensor& input);

[[gnu::cold]] inline bool may_overlap(const c10::OperatorHandle& op, const at::Tensor& output, const at::Tensor& input) {
  if (!shares_storage(output, input)) {
    return false;
  }
  at::assert_no_partial_overlap(output, input);
  const at::MemOverlapStatus status = at::get_overlap_status(output, input);
  if (status == at::MemOverlapStatus::Full) {
    return !op.hasTag(at::Tag::pointwise) || op.schema().returns().size() > 1;
  }
  // An empty output is about to grow.
  return status != at::MemOverlapStatus::No || (output.numel() == 0 && input.numel() != 0);
}

// Calls the operator anew with copies of the inputs that are hazards. With none, it only returns false.
[[gnu::cold]] C10_NOINLINE inline bool run_on_copies(const c10::OperatorHandle& op, c10::Stack& stack, Hazard is_hazard) {
  const Aliasing aliasing(op.schema());
  bool has_copies = false;
  for (const size_t output : aliasing.written) {
    for (size_t index = 0; index < stack.size(); ++index) {
      const at::Tensor& target = stack[output].toTensor();
      if (!aliasing.writes(index)) {
        change_arguments(stack[index], [&](const at::Tensor& input) {
          const bool is_copied = is_hazard(op, target, input);
          has_copies |= is_copied;
          return is_copied ? input.clone() : input;
        });
      } else if (index != output) {
        at::assert_no_overlap(target, stack[index].toTensor());
      }
    }
  }
  if (has_copies) {
    op.callBoxed(stack);
  }
  return has_copies;
}

// Calls an in-place operator anew, with copies of the arguments that share memory with its first.
template <class Op, class Self, class... Args>
[[gnu::cold]] Self& call_on_copies(Self& self, const Args&... args) {
  c10::Stack stack = boxed(self, args...);
  const Hazard is_shared = [](const c10::OperatorHandle&, const at::Tensor& one, const at::Tensor& other) {
    return shares_memory(one, other);
  };
  TORCH_INTERNAL_ASSERT(run_on_copies(find(Op::name, Op::overload_name), stack, is_shared));
  return self;
}

// A wrapper of an in-place or out form, behind the checks. `Written` are positions among its arguments.
template <class Op, auto Wrapper, class Written, class = decltype(Wrapper)>
struct Apart;

template <class Op, auto Wrapper, size_t... Written, class Return, class... Args>
struct Apart<Op, Wrapper, std::index_sequence<Written...>, Return (*)(Args...)> {
  static Return call(Args... args) {
    const auto all = std::tie(args...);
    if (C10_UNLIKELY((is_shared(std::get<Written>(all), args...) || ...))) {
      (at::assert_no_internal_overlap(std::get<Written>(all)), ...);
      c10::Stack stack = boxed(args...);
      if (run_on_copies(find(Op::name, Op::overload_name), stack, may_overlap)) {
        return unbox<Return>(stack, args...);
      }
    }
    return Wrapper(std::forward<Args>(args)...);
  }

 private:
  // With another argument, or perhaps among its own elements.
  static bool is_shared(const at::Tensor& output, const std::remove_reference_t<Args>&... args) {
    size_t users = 0;
    (each_tensor(args, [&](const at::Tensor& tensor) { users += shares_storage(output, tensor); }), ...);
    return users > 1 || (users == 1 && !output.is_non_overlapping_and_dense());
  }
};

} // namespace opforge::library
