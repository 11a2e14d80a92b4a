#pragma once
// ${generated_comment}
#include <small.h>
${Operators_includes}

// The current line matters neither to a comment nor to a definition.
#define STRUCT_OF(name, overload) at::_ops::name##_##overload
#define REQUIRE_CALL(name) REQUIRE(at::_ops::name::call)

namespace at::_ops {
${Operators_declarations}
}
