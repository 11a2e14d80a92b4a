// The bodies of at::_ops::NAME::call and ::redispatch.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <atomic>

namespace opforge {

// An operator's name, and its place in the dispatcher once it has been looked up.
struct Handle {
  const char* name;
  const char* overload_name;
  std::atomic<const c10::OperatorHandle*> found{nullptr};
};

template <class Schema>
struct Stub;

template <class Return, class... Args>
struct Stub<Return(Args...)> {
  using Typed = c10::TypedOperatorHandle<Return(Args...)>;

  static const Typed& typed(Handle& handle) {
    const c10::OperatorHandle* found = handle.found.load(std::memory_order_acquire);
    if (C10_UNLIKELY(found == nullptr)) {
      found = new Typed(c10::Dispatcher::singleton()
                            .findSchemaOrThrow(handle.name, handle.overload_name)
                            .template typed<Return(Args...)>());
      handle.found.store(found, std::memory_order_release);
    }
    return *static_cast<const Typed*>(found);
  }

  static Return call(Args... args, Handle& handle) {
    return typed(handle).call(std::forward<Args>(args)...);
  }

  static Return redispatch(c10::DispatchKeySet keys, Args... args, Handle& handle) {
    return typed(handle).redispatch(keys, std::forward<Args>(args)...);
  }
};

} // namespace opforge
