// Functions for derivatives.yaml. They are made of operators, so they can be differentiated again.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace custom_ops {

// The part that each element has in its row's extreme. Equal elements share it.
inline at::Tensor share(const at::Tensor& matrix, const at::Tensor& extreme) {
  const at::Tensor is_extreme = matrix.eq(extreme.unsqueeze(1)).to(matrix.scalar_type());
  return is_extreme.div(is_extreme.sum(1, /*keepdim=*/true));
}

inline std::vector<at::Tensor> for_each_of(const std::vector<at::ScalarType>& dtypes, const at::Tensor& gradient) {
  std::vector<at::Tensor> gradients;
  for (const at::ScalarType dtype : dtypes) {
    gradients.push_back(gradient.to(dtype));
  }
  return gradients;
}

inline at::Tensor times_i(const at::Tensor& tensor) {
  return tensor.mul(c10::complex<double>(0, 1));
}

} // namespace custom_ops
