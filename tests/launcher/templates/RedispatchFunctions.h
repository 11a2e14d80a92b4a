#pragma once
// ${generated_comment}
#include <ATen/core/TensorBody.h>
#include <ATen/Operators.h>

namespace at::redispatch {
${function_redispatch_definitions}
}

inline int checked(bool condition) { return REQUIRE(condition); }
