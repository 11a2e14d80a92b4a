// The bodies of at::_ops::NAME::call and ::redispatch.
//
// c10::Dispatcher::call inlines key extraction, table lookup, profiling and boxing into each
// operator. Here an operator is one jump, a signature adds only the typed call of its kernel, and
// all else is compiled once per file or once per argument type.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <atomic>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "Signature.h"

namespace opforge {

// An operator's name and, from its first call on, its place in the dispatcher. It needs no
// constructor or destructor to run, so static objects of any file may call the operator.
struct Handle {
  const char* name;
  const char* overload_name;
  std::atomic<const c10::OperatorHandle*> op{nullptr};
  std::atomic<const c10::impl::OperatorEntry*> entry{nullptr};

  // Of several threads that look the operator up at once, the first one's copy is kept for good.
  template <class Found>
  void keep(Found found) {
    auto copy = std::make_unique<Found>(std::move(found));
    const c10::OperatorHandle* none = nullptr;
    if (op.compare_exchange_strong(none, copy.get())) {
      static_cast<void>(copy.release());
    }
  }
};

template <class Schema>
struct Stub;

} // namespace opforge

// In these builds c10::Dispatcher::call does more, or less, than this file knows of.
#if defined(OPFORGE_PUBLIC_API_ONLY) || !defined(NDEBUG) || defined(HAS_TORCH_SHOW_DISPATCH_TRACE) || \
    defined(PYTORCH_DISABLE_PER_OP_PROFILING) || defined(FBCODE_CAFFE2)

template <class Return, class... Args>
struct opforge::Stub<Return(Args...)> {
  C10_NOINLINE static Return call(Args... args, Handle& handle) {
    return typed(handle).call(std::forward<Args>(args)...);
  }

  C10_NOINLINE static Return redispatch(c10::DispatchKeySet keys, Args... args, Handle& handle) {
    return typed(handle).redispatch(keys, std::forward<Args>(args)...);
  }

 private:
  static const c10::TypedOperatorHandle<Return(Args...)>& typed(Handle& handle) {
    if (C10_UNLIKELY(handle.op == nullptr)) {
      handle.keep(c10::Dispatcher::singleton()
                      .findSchemaOrThrow(handle.name, handle.overload_name)
                      .template typed<Return(Args...)>());
    }
    return static_cast<const c10::TypedOperatorHandle<Return(Args...)>&>(*handle.op);
  }
};

#else

namespace opforge::detail {

struct DispatcherAccess;

struct TensorKeys {
  c10::DispatchKeySet keys;
};

struct EntryPoints {
  c10::OperatorKernel* functor;
  void* with_ints;
  void* with_symints;
};

} // namespace opforge::detail

// What c10 keeps private is reached by specialising its templates for types of our own. That is
// standard C++, and a member that is renamed or retyped stops the build.
namespace c10 {

template <>
class TypedOperatorHandle<opforge::detail::DispatcherAccess> final {
 public:
  static const impl::OperatorEntry& entry(const OperatorHandle& op) {
    return op.operatorDef_->op;
  }

  template <class... Inputs>
  static void start(at::RecordFunction& record, const OperatorHandle& op, DispatchKeySet keys, Inputs... inputs) {
    Dispatcher::runRecordFunction(record, std::cref(op.schema()), keys.highestPriorityTypeId(), keys, inputs...);
  }
};

template <>
inline DispatchKeySet detail::multi_dispatch_key_set(const opforge::detail::TensorKeys& gathered) {
  return gathered.keys;
}

template <>
C10_ALWAYS_INLINE opforge::detail::EntryPoints KernelFunction::call(const OperatorHandle&, DispatchKeySet) const {
  return {boxed_kernel_func_.getFunctor(), unboxed_kernel_func_, sym_unboxed_kernel_func_};
}

} // namespace c10

namespace opforge::detail {

using Dispatcher = c10::TypedOperatorHandle<DispatcherAccess>;

// ---- Arguments

// How a stub hands on a parameter: those with a destructor stay where they are.
template <class T>
struct Passing {
  using type = std::conditional_t<std::is_trivially_destructible_v<T>, T, T&>;
  using Value = std::remove_const_t<std::remove_reference_t<T>>;
};

template <class T>
C10_ALWAYS_INLINE c10::DispatchKeySet keys_of(const T& argument) {
  c10::detail::MultiDispatchKeySet gather;
  gather(argument);
  return gather.ts;
}

#define OPFORGE_OUT_OF_LINE_KEYS(...)                                          \
  C10_NOINLINE inline c10::DispatchKeySet keys_of(const __VA_ARGS__& list) { \
    return keys_of<__VA_ARGS__>(list);                                         \
  }
OPFORGE_OUT_OF_LINE_KEYS(at::TensorList)
OPFORGE_OUT_OF_LINE_KEYS(at::ITensorListRef)
OPFORGE_OUT_OF_LINE_KEYS(c10::List<std::optional<at::Tensor>>)
#undef OPFORGE_OUT_OF_LINE_KEYS

// An argument for a kernel that takes no SymInt.
template <class T>
C10_NOINLINE typename c10::remove_symint<T>::type guard_ints(T& argument) {
  return c10::unpackSymInt<T>(std::move(argument));
}

template <class T>
C10_ALWAYS_INLINE decltype(auto) without_symints(std::remove_reference_t<T>& argument) {
  if constexpr (c10::has_symint<T>::value) {
    return guard_ints(argument);
  } else {
    return static_cast<T&&>(argument);
  }
}

using Boxer = c10::IValue (*)(const void*);

template <class T>
c10::IValue box(const void* argument) {
  return c10::IValue(*static_cast<const T*>(argument));
}

// All that the shared code knows of a C++ signature.
struct CallSignature {
  const std::type_info* declared;
  const std::type_info* without_symints; // null where it has none
  const Boxer* boxers;
  size_t arity;
  bool mutates_first;
};

// ---- Finding the kernel

[[gnu::cold]] C10_NOINLINE inline void resolve(Handle& handle, const CallSignature& signature) {
  c10::OperatorHandle op = c10::Dispatcher::singleton().findSchemaOrThrow(handle.name, handle.overload_name);
  const c10::impl::OperatorEntry& entry = Dispatcher::entry(op);
  entry.assertSignatureIsCorrect(cpp_signature(*signature.declared), signature.without_symints != nullptr);
  if (signature.without_symints != nullptr) {
    entry.assertSignatureIsCorrect(cpp_signature(*signature.without_symints), false);
  }
  handle.keep(std::move(op));
  handle.entry = &entry;
}

C10_ALWAYS_INLINE const c10::impl::OperatorEntry& entry_of(Handle& handle, const CallSignature& signature) {
  if (const c10::impl::OperatorEntry* entry = handle.entry.load(std::memory_order_acquire); C10_LIKELY(entry)) {
    return *entry;
  }
  resolve(handle, signature);
  return *handle.entry;
}

C10_NOINLINE inline const c10::KernelFunction&
kernel_for(Handle& handle, const CallSignature& signature, c10::DispatchKeySet keys) {
  return entry_of(handle, signature).lookup(keys);
}

C10_ALWAYS_INLINE EntryPoints entry_points(const c10::KernelFunction& kernel, const Handle& handle) {
  return kernel.call<EntryPoints>(*handle.op.load(std::memory_order_relaxed), c10::DispatchKeySet());
}

struct Route {
  const c10::KernelFunction* kernel;
  c10::DispatchKeySet keys;
};

// Where RecordFunction callbacks want to see this call, `observers` gets them, for an Observation
// to own. Asking for them advances their sampling, so it is done exactly once.
C10_NOINLINE inline Route
route(Handle& handle, const CallSignature& signature, c10::DispatchKeySet tensor_keys, at::StepCallbacks*& observers) {
  const c10::impl::OperatorEntry& entry = entry_of(handle, signature);
  const c10::DispatchKeySet keys = entry.dispatchKeyExtractor().getDispatchKeySetUnboxed(TensorKeys{tensor_keys});
  const c10::KernelFunction& kernel = entry.lookup(keys);
  auto callbacks = at::getStepCallbacksUnlessEmpty(at::RecordScope::FUNCTION);
  if (C10_UNLIKELY(callbacks.has_value() && entry.isObserved())) {
    observers = new at::StepCallbacks(std::move(*callbacks));
  }
  return {&kernel, keys};
}

// ---- Slow paths. They take the addresses of the arguments.

C10_NOINLINE inline c10::Stack box_all(const CallSignature& signature, const void* const* arguments) {
  c10::Stack stack;
  stack.reserve(signature.arity);
  for (size_t i = 0; i < signature.arity; ++i) {
    stack.push_back(signature.boxers[i](arguments[i]));
  }
  return stack;
}

inline at::Tensor& mutable_tensor(const void* argument) {
  return *static_cast<at::Tensor*>(const_cast<void*>(argument));
}

template <class Tuple, size_t... I>
Tuple mutable_tensors(const void* const* arguments, std::index_sequence<I...>) {
  return Tuple(mutable_tensor(arguments[I])...);
}

// Calls a kernel that has only a boxed form. A result that is a reference is one of the arguments.
template <class Return>
C10_NOINLINE Return call_boxed(
    const Handle& handle,
    const CallSignature& signature,
    const c10::KernelFunction& kernel,
    c10::DispatchKeySet keys,
    const void* const* arguments) {
  c10::Stack stack = box_all(signature, arguments);
  kernel.callBoxed(*handle.op, keys, &stack);
  if constexpr (std::is_same_v<Return, const at::Tensor&>) {
    return *static_cast<const at::Tensor*>(arguments[0]);
  } else if constexpr (std::is_same_v<Return, at::Tensor&>) {
    return mutable_tensor(arguments[signature.mutates_first ? 0 : signature.arity - 1]);
  } else if constexpr (c10::impl::is_tuple_of_mutable_tensor_refs<Return>::value) {
    constexpr size_t count = std::tuple_size_v<Return>;
    return mutable_tensors<Return>(arguments + signature.arity - count, std::make_index_sequence<count>());
  } else if constexpr (!std::is_void_v<Return>) {
    return c10::impl::PopResult<Return>::call(stack);
  }
}

// Shows a call to the profiler and to other RecordFunction callbacks, if there are any.
class Observation {
 public:
  C10_NOINLINE Observation(
      const Handle& handle,
      const CallSignature& signature,
      at::StepCallbacks* observers,
      c10::DispatchKeySet keys,
      const void* const* arguments) {
    if (observers == nullptr) {
      return;
    }
    record_ = std::make_unique<at::RecordFunction>(std::move(*std::unique_ptr<at::StepCallbacks>(observers)));
    if (signature.arity != 0 && record_->needsInputs()) {
      const c10::Stack inputs = box_all(signature, arguments);
      Dispatcher::start(*record_, *handle.op, keys, c10::ArrayRef<const c10::IValue>(inputs.data(), inputs.size()));
    } else {
      Dispatcher::start(*record_, *handle.op, keys);
    }
  }

  C10_NOINLINE ~Observation() {}

  template <class Return>
  C10_NOINLINE Return returned(Return&& result) {
    if (record_ && record_->needsOutputs()) {
      c10::Stack outputs;
      c10::impl::push_outputs<Return, false>::copy(result, &outputs);
      record_->setOutputs(std::move(outputs));
    }
    return std::forward<Return>(result);
  }

 private:
  std::unique_ptr<at::RecordFunction> record_;
};

} // namespace opforge::detail

template <class Return, class... Args>
struct opforge::Stub<Return(Args...)> {
  C10_NOINLINE static Return call(typename detail::Passing<Args>::type... args, Handle& handle) {
    at::StepCallbacks* observers = nullptr;
    const detail::Route route =
        detail::route(handle, signature, (c10::DispatchKeySet() | ... | detail::keys_of(args)), observers);
    if (C10_LIKELY(observers == nullptr)) {
      const detail::EntryPoints kernel = detail::entry_points(*route.kernel, handle);
      if (void* exact = has_symints ? kernel.with_symints : kernel.with_ints; C10_LIKELY(exact)) {
        return reinterpret_cast<Exact*>(exact)(kernel.functor, route.keys, static_cast<Args&&>(args)...);
      }
      if constexpr (has_symints) {
        if (kernel.with_ints != nullptr) {
          return reinterpret_cast<WithInts*>(kernel.with_ints)(
              kernel.functor, route.keys, detail::without_symints<Args>(args)...);
        }
      }
    }
    const void* arguments[] = {&args..., nullptr};
    detail::Observation observation(handle, signature, observers, route.keys, arguments);
    if constexpr (std::is_void_v<Return>) {
      redispatch(route.keys, args..., handle);
    } else {
      return observation.returned<Return>(redispatch(route.keys, args..., handle));
    }
  }

  C10_NOINLINE static Return
  redispatch(c10::DispatchKeySet keys, typename detail::Passing<Args>::type... args, Handle& handle) {
    const c10::KernelFunction& function = detail::kernel_for(handle, signature, keys);
    const detail::EntryPoints kernel = detail::entry_points(function, handle);
    if (void* exact = has_symints ? kernel.with_symints : kernel.with_ints; C10_LIKELY(exact)) {
      return reinterpret_cast<Exact*>(exact)(kernel.functor, keys, static_cast<Args&&>(args)...);
    }
    if constexpr (has_symints) {
      if (kernel.with_ints != nullptr) {
        return reinterpret_cast<WithInts*>(kernel.with_ints)(
            kernel.functor, keys, detail::without_symints<Args>(args)...);
      }
    }
    const void* arguments[] = {&args..., nullptr};
    return detail::call_boxed<Return>(handle, signature, function, keys, arguments);
  }

 private:
  using Exact = Return(c10::OperatorKernel*, c10::DispatchKeySet, Args...);
  using WithInts = Return(c10::OperatorKernel*, c10::DispatchKeySet, typename c10::remove_symint<Args>::type...);

  static constexpr bool has_symints = !std::is_same_v<Exact, WithInts>;
  static constexpr bool is_mutable[sizeof...(Args) + 1] = {std::is_same_v<Args, at::Tensor&>..., false};
  static constexpr detail::Boxer boxers[sizeof...(Args) + 1] = {
      &detail::box<typename detail::Passing<Args>::Value>..., nullptr};
  static constexpr detail::CallSignature signature{
      &typeid(Return(Args...)),
      has_symints ? &typeid(Return(typename c10::remove_symint<Args>::type...)) : nullptr,
      boxers,
      sizeof...(Args),
      is_mutable[0]};
};

#endif
