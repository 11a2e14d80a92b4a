// Registers a kernel with an unboxed adapter of its own.
//
// opforge::impl shares one adapter among the kernels of a signature, at the price of an indirect
// call. A library has few kernels, and may have tiny ones.
#pragma once

#include "Register.h"

namespace opforge::library {

template <auto Kernel, class = decltype(Kernel)>
struct Direct;

template <auto Kernel, class Return, class... Args>
struct Direct<Kernel, Return (*)(Args...)> {
  static void impl(torch::Library& library, const char* name) {
#ifdef OPFORGE_PUBLIC_API_ONLY
    opforge::impl(library, name, Kernel);
#else
    using Shared = detail::Adapter<Return(Args...), std::index_sequence_for<Args...>, false>;
    detail::add_kernel(
        library, name, reinterpret_cast<detail::AnyFunction>(Kernel), reinterpret_cast<detail::AnyFunction>(&unboxed),
        Shared::signature);
#endif
  }

  static Return unboxed(c10::OperatorKernel*, c10::DispatchKeySet, Args... args) {
    return Kernel(static_cast<Args&&>(args)...);
  }
};

} // namespace opforge::library
