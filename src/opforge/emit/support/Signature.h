// What Dispatch.h and Register.h share.
#pragma once

#include <ATen/core/dispatch/CppSignature.h>

#include <cstring>
#include <type_traits>
#include <typeindex>

// Define this to make both use nothing but c10's public API, which is slower to compile. Mobile
// builds have a dispatcher of their own shape, and only GCC and Clang are tested.
#if !defined(OPFORGE_PUBLIC_API_ONLY) && (defined(C10_MOBILE) || !defined(__GNUC__))
#define OPFORGE_PUBLIC_API_ONLY
#endif

#ifndef OPFORGE_PUBLIC_API_ONLY

namespace opforge::detail {
struct Placeholder;
} // namespace opforge::detail

template <>
inline c10::impl::CppSignature c10::impl::CppSignature::make<opforge::detail::Placeholder>() {
  static_assert(std::is_same_v<decltype(signature_), std::type_index>);
  static_assert(sizeof(CppSignature) == sizeof(signature_) && std::is_trivially_copyable_v<CppSignature>);
  return CppSignature(typeid(void));
}

namespace opforge::detail {

// CppSignature::make<Function>() from typeid(Function), with none of its instantiations. The
// assertions above show that a CppSignature is a type_index and nothing more.
inline c10::impl::CppSignature cpp_signature(const std::type_index function) {
  auto signature = c10::impl::CppSignature::make<Placeholder>();
  std::memcpy(static_cast<void*>(&signature), &function, sizeof(function));
  return signature;
}

} // namespace opforge::detail

#endif
