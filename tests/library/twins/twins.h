#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

namespace twins {

struct Table : torch::CustomClassHolder {
  explicit Table(int64_t offset) : offset(offset) {}
  int64_t offset;
};

inline at::Tensor weighted(const std::vector<at::Tensor>& grads) {
  at::Tensor sum = grads[0];
  for (size_t index = 1; index < grads.size(); ++index) {
    sum = sum.add(grads[index], static_cast<int64_t>(index + 1));
  }
  return sum;
}

} // namespace twins
