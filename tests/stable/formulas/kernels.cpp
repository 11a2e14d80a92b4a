#include <graded/kernels.h>
#include <torch/csrc/stable/ops.h>

namespace graded::native {

void product(const Tensor& self, const Tensor& by, const Tensor& result, const product_sizes& sizes) {
  for (int64_t i = 0; i < sizes.all; ++i) {
    result.mutable_data_ptr<double>()[i] = self.const_data_ptr<double>()[i] * by.const_data_ptr<double>()[i];
  }
}

void add_square(const Tensor& x, Tensor& residual, const Tensor& y, const add_square_sizes& sizes) {
  for (int64_t i = 0; i < sizes.all; ++i) {
    const double sum = residual.mutable_data_ptr<double>()[i] += x.const_data_ptr<double>()[i];
    y.mutable_data_ptr<double>()[i] = sum * sum;
  }
}

Tensor swapped(const Tensor& self) {
  return torch::stable::transpose(self, 0, -1);
}

} // namespace graded::native
