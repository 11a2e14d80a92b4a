#pragma once
// ${generated_comment}
#include <ATen/core/TensorBody.h>
#include <ATen/NativeMetaFunctions.h>
${NativeFunctions_includes}

${NativeFunctions_declarations}

namespace at {
inline Tensor shade(const Tensor& tensor) {
  return tensor.hazel();
}
}
