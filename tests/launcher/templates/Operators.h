#pragma once
// ${generated_comment}
#include <small.h>
${Operators_includes}

namespace at::_ops {
${Operators_declarations}
}
