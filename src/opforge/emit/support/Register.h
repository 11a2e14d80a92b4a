// Registration of kernels with the dispatcher.
//
// torch::Library::impl instantiates a functor class, its boxing and its schema inference for each
// kernel. Here a signature adds two small functions and a table, and all else is compiled once per
// file or once per argument type. The dispatcher gets the same facts, and makes the same checks.
#pragma once

#include <torch/library.h>

#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "Signature.h"

#ifdef OPFORGE_PUBLIC_API_ONLY

namespace opforge {

template <class Function>
C10_NOINLINE void impl(torch::Library& library, const char* name, Function* kernel) {
  library.impl(name, kernel);
}

} // namespace opforge

#else

namespace opforge::detail {

using AnyFunction = void (*)();
using c10::detail::infer_schema::ArgumentDef;

// All that the shared code knows of a kernel's C++ signature.
struct KernelSignature {
  c10::KernelFunction::InternalBoxedKernelFunction* boxed;
  const std::type_info* declared;
  const ArgumentDef* const* arguments; // ends with null
  const ArgumentDef* const* returns; // ends with null
  bool has_symints;
};

struct Kernel final : c10::OperatorKernel {
  Kernel(AnyFunction function, AnyFunction unboxed, const KernelSignature& signature)
      : function(function), unboxed(unboxed), signature(signature) {}

  AnyFunction function;
  AnyFunction unboxed;
  const KernelSignature& signature;
};

C10_NOINLINE inline std::vector<ArgumentDef> collect(const ArgumentDef* const* types) {
  std::vector<ArgumentDef> all;
  for (; *types != nullptr; ++types) {
    all.push_back(**types);
  }
  return all;
}

} // namespace opforge::detail

// The two private constructors are reached by specialising c10's templates for a type of our own.
// That is standard C++, and a change to either constructor stops the build.
template <>
inline c10::KernelFunction c10::KernelFunction::makeFromUnboxedFunctor<false, opforge::detail::Kernel>(
    std::unique_ptr<c10::OperatorKernel> functor) {
  const auto& kernel = static_cast<const opforge::detail::Kernel&>(*functor);
  void* unboxed = reinterpret_cast<void*>(kernel.unboxed);
  const opforge::detail::KernelSignature& signature = kernel.signature;
  KernelFunction result(std::move(functor), signature.boxed, nullptr, nullptr);
  (signature.has_symints ? result.sym_unboxed_kernel_func_ : result.unboxed_kernel_func_) = unboxed;
  return result;
}

template <>
inline torch::CppFunction torch::dispatch(c10::DispatchKey, std::unique_ptr<opforge::detail::Kernel>&& kernel) {
  const opforge::detail::KernelSignature& signature = kernel->signature;
  return CppFunction(
      c10::KernelFunction::makeFromUnboxedFunctor<false, opforge::detail::Kernel>(std::move(kernel)),
      opforge::detail::cpp_signature(*signature.declared),
      std::make_unique<c10::FunctionSchema>(c10::detail::infer_schema::make_function_schema(
          opforge::detail::collect(signature.arguments), opforge::detail::collect(signature.returns))));
}

namespace opforge {
namespace detail {

[[gnu::cold]] C10_NOINLINE inline void add_kernel(
    torch::Library& library,
    const char* name,
    AnyFunction function,
    AnyFunction unboxed,
    const KernelSignature& signature) {
  library.impl(name, torch::dispatch(c10::DispatchKey::CatchAll, std::make_unique<Kernel>(function, unboxed, signature)));
}

// ---- Schema inference

template <class T>
inline constexpr ArgumentDef schema_type{&c10::getTypePtrCopy<T>, &c10::getFakeTypePtrCopy<T>};

template <class Return>
inline constexpr const ArgumentDef* schema_returns[2] = {&schema_type<std::decay_t<Return>>, nullptr};

template <class... Returns>
inline constexpr const ArgumentDef* schema_returns<std::tuple<Returns...>>[sizeof...(Returns) + 1] = {
    &schema_type<std::decay_t<Returns>>...,
    nullptr};

template <>
inline constexpr const ArgumentDef* schema_returns<void>[1] = {nullptr};

// ---- Boxed calls

template <class T>
struct Argument {
  using Value = std::decay_t<T>;
  using Convert = c10::impl::ivalue_to_arg<typename c10::impl::decay_if_not_tensor<T>::type, false>;
  using Stored = decltype(Convert::call(std::declval<c10::IValue&>()));

  static constexpr bool has_symints = c10::has_symint<T>::value;

  // Each conversion and each destructor is a call, not code to inline.
  struct Plain {
    C10_NOINLINE explicit Plain(c10::IValue& boxed) : value(Convert::call(boxed)) {}
    Stored value;
  };
  struct Owning : Plain {
    using Plain::Plain;
    C10_NOINLINE ~Owning() {}
  };
  using Unboxed = std::conditional_t<std::is_trivially_destructible_v<Stored>, Plain, Owning>;
};

template <class T>
struct Owner {
  using type = std::decay_t<T>;
};

template <class... T>
struct Owner<std::tuple<T...>> {
  using type = std::tuple<std::decay_t<T>...>;
};

C10_NOINLINE inline c10::IValue* first_argument(c10::Stack& stack, size_t count) {
  return stack.data() + (stack.size() - count);
}

C10_NOINLINE inline void drop(c10::Stack& stack, size_t count) {
  torch::jit::drop(stack, count);
}

// The result is copied first, since it may refer to an argument.
template <class Return>
C10_NOINLINE void replace_arguments(c10::Stack& stack, size_t count, Return&& result) {
  typename Owner<Return>::type owned(std::forward<Return>(result));
  drop(stack, count);
  c10::impl::push_outputs<decltype(owned), false>::call(std::move(owned), &stack);
}

template <class Function, class Indices, bool TakesKeys>
struct Adapter;

template <class Return, class... Args, size_t... I, bool TakesKeys>
struct Adapter<Return(Args...), std::index_sequence<I...>, TakesKeys> {
  using Function = std::conditional_t<TakesKeys, Return(c10::DispatchKeySet, Args...), Return(Args...)>;

  C10_NOINLINE static Return unboxed(c10::OperatorKernel* functor, [[maybe_unused]] c10::DispatchKeySet keys, Args... args) {
    auto* function = reinterpret_cast<Function*>(static_cast<Kernel*>(functor)->function);
    if constexpr (TakesKeys) {
      return function(keys, static_cast<Args&&>(args)...);
    } else {
      return function(static_cast<Args&&>(args)...);
    }
  }

  static void boxed(c10::OperatorKernel* functor, const c10::OperatorHandle&, c10::DispatchKeySet keys, c10::Stack* stack) {
    [[maybe_unused]] c10::IValue* args = first_argument(*stack, sizeof...(Args));
    if constexpr (std::is_void_v<Return>) {
      unboxed(functor, keys, typename Argument<Args>::Unboxed(args[I]).value...);
      drop(*stack, sizeof...(Args));
    } else {
      replace_arguments<Return>(
          *stack, sizeof...(Args), unboxed(functor, keys, typename Argument<Args>::Unboxed(args[I]).value...));
    }
  }

  static constexpr const ArgumentDef* arguments[sizeof...(Args) + 1] = {
      &schema_type<typename Argument<Args>::Value>..., nullptr};
  static constexpr KernelSignature signature{
      &boxed,
      &typeid(Return(Args...)),
      arguments,
      schema_returns<Return>,
      (Argument<Args>::has_symints || ...)};

  C10_ALWAYS_INLINE static void add(torch::Library& library, const char* name, Function* kernel) {
    add_kernel(library, name, reinterpret_cast<AnyFunction>(kernel), reinterpret_cast<AnyFunction>(&unboxed), signature);
  }
};

} // namespace detail

// As library.impl(name, kernel), for a function that takes the operator's arguments.
template <class Return, class... Args>
C10_ALWAYS_INLINE void impl(torch::Library& library, const char* name, Return (*kernel)(Args...)) {
  detail::Adapter<Return(Args...), std::make_index_sequence<sizeof...(Args)>, false>::add(library, name, kernel);
}

// The same, for one that takes the call's dispatch keys before them.
template <class Return, class... Args>
C10_ALWAYS_INLINE void impl(torch::Library& library, const char* name, Return (*kernel)(c10::DispatchKeySet, Args...)) {
  detail::Adapter<Return(Args...), std::make_index_sequence<sizeof...(Args)>, true>::add(library, name, kernel);
}

} // namespace opforge

#endif
