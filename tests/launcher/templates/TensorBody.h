#pragma once
#include <small.h>
#include <ATen/MethodOperators.h>

namespace at {
class TORCH_API Tensor : public TensorBase {
 public:
  ${tensor_method_declarations}
};

${tensor_method_definitions}
} // namespace at
