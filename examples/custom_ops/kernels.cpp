#include <ATen/Dispatch.h>
#include <custom_ops/kernels.h>

#include <algorithm>
#include <cmath>

namespace custom_ops::meta {

TORCH_META_FUNC(axpy)(const Tensor& self, const Tensor& other, const Scalar& alpha) {
  TORCH_CHECK(self.sizes() == other.sizes(), "axpy: the sizes differ: ", self.sizes(), " and ", other.sizes());
  TORCH_CHECK(self.dtype() == other.dtype(), "axpy: the dtypes differ: ", self.dtype(), " and ", other.dtype());
  TORCH_CHECK(self.device() == other.device(), "axpy: the devices differ");
  set_output_contiguous(0, self.sizes(), self.options());
}

} // namespace custom_ops::meta

namespace custom_ops::native {

// `out` is contiguous, as the meta function asked. Where the caller's is not, this is a stand-in.
TORCH_IMPL_FUNC(axpy_cpu)(const Tensor& self, const Tensor& other, const Scalar& alpha, const Tensor& out) {
  const Tensor left = self.contiguous(), right = other.contiguous();
  AT_DISPATCH_FLOATING_TYPES(self.scalar_type(), "axpy", [&] {
    const scalar_t* x = left.const_data_ptr<scalar_t>();
    const scalar_t* y = right.const_data_ptr<scalar_t>();
    const scalar_t factor = alpha.to<scalar_t>();
    std::transform(x, x + out.numel(), y, out.mutable_data_ptr<scalar_t>(), [&](scalar_t a, scalar_t b) {
      return a + factor * b;
    });
  });
}

void update_average_cpu(Tensor& average, const Tensor& sample, double decay, const std::optional<Tensor>& steps) {
  average.lerp_(sample, 1 - decay);
  if (steps) {
    steps->add_(1);
  }
}

// Functionalization follows a view that is made of PyTorch's own.
Tensor even_rows(const Tensor& self) {
  return self.slice(/*dim=*/0, /*start=*/0, /*end=*/std::nullopt, /*step=*/2);
}

Tensor distance(const Tensor& self, const Tensor& other) {
  return self.sub(other).square().sum().sqrt();
}

// It reads sizes with sym_size, so it serves dynamic shapes too.
std::tuple<Tensor, Tensor> row_range_meta(const Tensor& self) {
  TORCH_CHECK(self.dim() == 2 && self.sym_size(1) > 0, "row_range: expected a matrix that has columns");
  return {self.new_empty_symint({self.sym_size(0)}), self.new_empty_symint({self.sym_size(0)})};
}

std::tuple<Tensor, Tensor> row_range_cpu(const Tensor& self) {
  auto results = row_range_meta(self);
  const Tensor matrix = self.contiguous();
  const int64_t rows = matrix.size(0), columns = matrix.size(1);
  AT_DISPATCH_FLOATING_TYPES(self.scalar_type(), "row_range", [&] {
    for (const int64_t row : c10::irange(rows)) {
      const scalar_t* start = matrix.const_data_ptr<scalar_t>() + row * columns;
      const auto found = std::minmax_element(start, start + columns);
      std::get<0>(results).mutable_data_ptr<scalar_t>()[row] = *found.first;
      std::get<1>(results).mutable_data_ptr<scalar_t>()[row] = *found.second;
    }
  });
  return results;
}

Tensor swish_cpu(const Tensor& self, double beta) {
  Tensor result = self.clone(at::MemoryFormat::Contiguous);
  AT_DISPATCH_FLOATING_TYPES(self.scalar_type(), "swish", [&] {
    scalar_t* values = result.mutable_data_ptr<scalar_t>();
    for (const int64_t i : c10::irange(result.numel())) {
      values[i] /= 1 + std::exp(-beta * values[i]);
    }
  });
  return result;
}

// An absent tensor comes from Python as nothing, and from a formula as an undefined one.
Tensor scaled_sum(at::TensorList tensors, const std::optional<Tensor>& scale) {
  TORCH_CHECK(!tensors.empty(), "scaled_sum: the list is empty");
  Tensor sum = tensors[0].clone();
  for (const Tensor& tensor : tensors.slice(1)) {
    sum.add_(tensor);
  }
  return scale && scale->defined() ? sum.mul(*scale) : sum;
}

Tensor rotate(const Tensor& self, const Tensor& angle) {
  return self.mul(angle.mul(c10::complex<double>(0, 1)).exp());
}

} // namespace custom_ops::native
