#pragma once
// ${generated_comment}
#include <small.h>

namespace at::_ops {
${declarations}
}
