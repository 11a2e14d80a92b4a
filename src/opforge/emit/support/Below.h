// How a kernel of autograd passes its call on.
//
// Each is a temporary that stands for the keys of a `redispatch`. It lives to the end of that
// statement, and meanwhile keeps nested calls from coming back up.
#pragma once

#include <ATen/core/LegacyTypeDispatch.h>
#include <c10/core/DispatchKeySet.h>

namespace opforge {
namespace autograd C10_HIDDEN {

template <class Guard, const c10::DispatchKeySet& Remaining>
class Below {
 public:
  explicit Below(c10::DispatchKeySet keys) : keys_(keys & Remaining) {}

  operator c10::DispatchKeySet() const {
    return keys_;
  }

 private:
  c10::DispatchKeySet keys_;
  Guard guard_;
};

inline constexpr c10::DispatchKeySet after_autograd = c10::after_autograd_keyset;
inline constexpr c10::DispatchKeySet after_views = c10::after_ADInplaceOrView_keyset;

// For an operator that makes a view or writes, which the next kernel must still see.
using ToViews = Below<at::AutoDispatchBelowAutograd, after_autograd>;
using PastViews = Below<at::AutoDispatchBelowADInplaceOrView, after_autograd>;
using FromViews = Below<at::AutoDispatchBelowADInplaceOrView, after_views>;

} // namespace autograd
} // namespace opforge

namespace ad = opforge::autograd;
