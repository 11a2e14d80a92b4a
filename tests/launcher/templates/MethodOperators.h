#pragma once
// ${generated_comment}
#include <small.h>
${MethodOperators_includes}

namespace at::_ops {
${MethodOperators_declarations}
}
