// Registration of kernels with the dispatcher.
#pragma once

#include <torch/library.h>

namespace opforge {

template <class Function>
C10_NOINLINE void impl(torch::Library& library, const char* name, Function* kernel) {
  library.impl(name, kernel);
}

} // namespace opforge
