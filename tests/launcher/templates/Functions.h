#pragma once
// ${generated_comment}
#include <ATen/core/TensorBody.h>
${Functions_includes}

namespace at {
${Functions_declarations}
}
