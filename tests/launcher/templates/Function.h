#pragma once
// ${generated_comment}
#include <ATen/core/TensorBody.h>
${operator_includes}

namespace at {
${function_definitions}
}
