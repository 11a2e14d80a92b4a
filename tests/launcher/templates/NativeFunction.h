#pragma once
// ${generated_comment}
#include <ATen/core/TensorBody.h>
${extra_includes}

${native_function_declarations}
