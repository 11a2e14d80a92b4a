#include <ATen/Dispatch.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/rand_like.h>
#include <torch/library.h>
#include <twins/kernels.h>

TORCH_LIBRARY(twins, m) {
  m.class_<twins::Table>("Table").def(torch::init<int64_t>());
}

namespace twins::meta {

TORCH_META_FUNC(mul)(const Tensor& self, const Tensor& other) {
  TORCH_CHECK(self.sizes() == other.sizes() && self.dtype() == other.dtype(), "mul: the tensors differ");
  set_output_contiguous(0, self.sizes(), self.options());
}

TORCH_META_FUNC(flipud)(const Tensor& self) {
  TORCH_CHECK(self.dim() == 2, "flipud: expected a matrix");
  set_output_raw_strided(0, self.sizes(), {}, self.options());
}

} // namespace twins::meta

namespace twins::native {

TORCH_IMPL_FUNC(mul_cpu)(const Tensor& self, const Tensor& other, const Tensor& out) {
  const Tensor left = self.contiguous(), right = other.contiguous();
  AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(self.scalar_type(), "mul", [&] {
    for (const int64_t i : c10::irange(out.numel())) {
      out.mutable_data_ptr<scalar_t>()[i] = left.const_data_ptr<scalar_t>()[i] * right.const_data_ptr<scalar_t>()[i];
    }
  });
}

TORCH_IMPL_FUNC(flipud_cpu)(const Tensor& self, const Tensor& out) {
  AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(self.scalar_type(), "flipud", [&] {
    const auto from = self.accessor<scalar_t, 2>();
    auto to = out.accessor<scalar_t, 2>();
    for (const int64_t row : c10::irange(self.size(0))) {
      for (const int64_t column : c10::irange(self.size(1))) {
        to[row][column] = from[self.size(0) - 1 - row][column];
      }
    }
  });
}

Tensor exp(const Tensor& x) { return x.exp(); }
Tensor sin(const Tensor& x) { return x.sin(); }
Tensor& sin_(Tensor& x) { return x.sin_(); }
void add_to(Tensor& total, const Tensor& values) { total.add_(values); }

Tensor same(const Tensor& self) { return self.contiguous(); }
Tensor partly(const Tensor& self, const Tensor& output, at::TensorList others) { return self.add(output).add(others[0]); }
Tensor first_row(const Tensor& self) { return self.select(0, 0); }

std::vector<Tensor> multiples(const Tensor& self, int64_t count) {
  std::vector<Tensor> results;
  for (const int64_t index : c10::irange(count)) {
    results.push_back(self.mul(index + 1));
  }
  return results;
}

Tensor counted(const Tensor& self, Tensor& calls) {
  calls.add_(1);
  return self.mul(2);
}

Tensor keeps(
    const Tensor& self, const c10::List<std::optional<Tensor>>&, c10::string_view, std::optional<c10::string_view>,
    c10::complex<double>, c10::List<bool>, std::array<bool, 2>, std::optional<at::ArrayRef<double>>,
    at::ArrayRef<std::string>, at::ArrayRef<std::vector<int64_t>>, at::IntArrayRef, at::ArrayRef<Scalar>, at::Device,
    std::optional<at::ScalarType>, const c10::intrusive_ptr<Table>&) {
  return self.clone();
}

Tensor mm(const Tensor& self, const Tensor& other) { return self.mm(other); }

Tensor noise(const Tensor& self) { return at::rand_like(self); }
Tensor shake(const Tensor& self, std::optional<at::Generator> generator) { return self.clone().uniform_(0, 1, generator); }
Tensor& scramble_(Tensor& self, std::optional<at::Generator> generator) { return self.uniform_(0, 1, generator); }
void fill_noise(Tensor& buffer) { buffer.uniform_(); }

Tensor lookup(const c10::intrusive_ptr<Table>& table, const Tensor& keys) { return keys.add(table->offset); }

c10::intrusive_ptr<Table> either(
    const std::optional<c10::intrusive_ptr<Table>>& first, const c10::intrusive_ptr<Table>& second) {
  return first.value_or(second);
}

std::tuple<Tensor, std::string> relocate(const Tensor& x, at::Device target, at::Device spare) {
  return {x.to(target, x.scalar_type(), /*non_blocking=*/false, /*copy=*/true), spare.str()};
}

Tensor staircase_cpu(int64_t steps, at::Device) { return at::arange(steps, at::kFloat); }
Tensor staircase_meta(int64_t steps, at::Device) { return at::empty({steps}, at::TensorOptions(at::kMeta)); }
Tensor trim(const Tensor& x, int64_t row) { return x.slice(0, 0, row).clone(); }
Tensor trim_by(const Tensor& x, const Tensor& row) { return twins::trim(x, row.item().toLong()); }

} // namespace twins::native
