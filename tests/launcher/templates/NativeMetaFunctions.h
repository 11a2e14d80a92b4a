#pragma once
// ${generated_comment}
#include <small.h>

namespace at::meta {
${NativeMetaFunctions_declarations}
}
