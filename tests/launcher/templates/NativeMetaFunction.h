#pragma once
// ${generated_comment}
#include <small.h>

namespace at::meta {
${meta_function_declarations}
}
