#include <ATen/ops/full.h>
#include <c10/util/StringUtil.h>
#include <forms/kernels.h>
#include <torch/library.h>

namespace forms::meta {

TORCH_PRECOMPUTE_META_FUNC2(pad, Tensor)(const Tensor& self, int64_t extra, at::OptionalTensorRef, at::OptionalIntArrayRef) {
  set_output_contiguous(0, {self.size(0) + extra}, self.options());
  return TORCH_PRECOMPUTE_STRUCT2(pad, Tensor)().set_length(self.size(0));
}

TORCH_META_FUNC(twice)(const Tensor& self) {
  build_borrowing_unary_op(maybe_get_output(), self);
}

TORCH_META_FUNC(ends)(const at::ITensorListRef& tensors, at::IOptTensorListRef) {
  const auto all = tensors.materialize();
  set_output_contiguous(0, all.front().get().sizes(), all.front().get().options());
  set_output_contiguous(1, all.back().get().sizes(), all.back().get().options());
}

} // namespace forms::meta

namespace forms::native {

template <class T>
using Optional = std::optional<T>;
template <class T>
using Vector = std::vector<T>;

TORCH_IMPL_FUNC(pad_cpu)
(const Tensor& self, int64_t, at::OptionalTensorRef fill, at::OptionalIntArrayRef, int64_t length, const Tensor& out) {
  fill ? out.fill_(*fill) : out.zero_();
  out.narrow(0, 0, length).copy_(self);
}

TORCH_IMPL_FUNC(twice_cpu)(const Tensor& self, const Tensor& out) {
  out.copy_(self.mul(2));
}

TORCH_IMPL_FUNC(ends_cpu)(const at::ITensorListRef& tensors, at::IOptTensorListRef, const Tensor& first, const Tensor& last) {
  const auto all = tensors.materialize();
  first.copy_(all.front());
  last.copy_(all.back());
}

Tensor& bump_(Tensor& self, const Scalar& by) {
  return self.add_(by);
}

void clear_(at::TensorList tensors, Optional<at::TensorList>) {
  for (const Tensor& tensor : tensors) {
    TORCH_CHECK(tensor.is_cpu(), "this kernel needs data");
    tensor.zero_();
  }
}

Tensor count(const Tensor& self, Tensor& calls) {
  return self.mul(calls.add_(1));
}

Tensor count_meta(const Tensor& self, Tensor&) {
  return self.clone();
}

Tensor& negate_(Tensor& self) {
  return self.neg_();
}

Tensor& store_out(const Tensor& self, Tensor& out) {
  return out.copy_(self);
}

Tensor tripled(const Tensor& self) {
  return self.mul(3);
}

TORCH_LIBRARY_IMPL(forms, Autograd, m) {
  m.impl("tripled", &tripled);
}

Tensor middle(Tensor&, Tensor& second, const Tensor& third) {
  return second.add_(third);
}

Vector<Tensor> halves(const Tensor& self) {
  return self.chunk(2);
}

Tensor flipped(const Tensor& self) {
  return self.t();
}

Tensor packed(const Tensor& self) {
  return self.contiguous();
}

Tensor sevens_symint(
    c10::SymIntArrayRef size,
    Optional<at::ScalarType> dtype,
    Optional<at::Layout> layout,
    Optional<at::Device> device,
    Optional<bool> pin_memory) {
  return at::full_symint(size, 7, dtype, layout, device, pin_memory);
}

std::string defaults(
    at::IntArrayRef pair,
    at::ArrayRef<double> reals,
    c10::string_view text,
    Optional<at::ScalarType> dtype,
    Optional<int64_t> limit,
    c10::List<bool> flags,
    at::IntArrayRef rest,
    int64_t last) {
  return c10::str(pair, reals, text, *dtype, *limit, flags.size(), rest, last);
}

std::tuple<Tensor, std::string> from_cpp(const Tensor& self) {
  Tensor result = forms::pad(self, 1), out = forms::sevens({3}, self.options()), other = self.clone();
  forms::twice_out(out, forms::bump_(result));
  TORCH_CHECK(&forms::twice_outf(result, out) == &out);
  return {forms::middle(other, out, result), forms::defaults({1}, {}, "", at::kInt, 2, c10::List<bool>(), {3}, 4)};
}

std::tuple<Scalar, c10::SymInt, c10::SymBool, int64_t, double, c10::complex<double>, bool, std::string>
scalars(const Scalar& a, int64_t b, c10::SymBool c, int64_t d, double e, c10::complex<double> f, bool g, c10::string_view h) {
  return {a, b, c, d, e, f, g, std::string(h)};
}

std::tuple<at::ScalarType, at::Layout, at::MemoryFormat, at::Device, at::Storage, at::Stream>
enums(at::ScalarType a, at::Layout b, at::MemoryFormat c, at::Device d, at::Storage f, at::Stream g) {
  return {a, b, c, d, f, g};
}

std::tuple<Optional<Tensor>, Optional<Scalar>, Optional<c10::SymInt>, Optional<std::string>, Optional<at::Device>, Optional<at::Generator>, Optional<double>>
optionals(
    const Optional<Tensor>& a,
    const Optional<Scalar>& b,
    Optional<int64_t> c,
    Optional<c10::string_view> d,
    Optional<at::Device> e,
    Optional<at::Generator> f,
    Optional<double> g) {
  return {a, b, Optional<c10::SymInt>(c), Optional<std::string>(d), e, f, g};
}

std::tuple<Vector<Tensor>, Vector<Optional<Tensor>>, Scalar, Vector<c10::SymInt>, Vector<int64_t>, Vector<double>, c10::List<bool>, Vector<std::string>, c10::List<bool>>
lists(
    at::TensorList a,
    const c10::List<Optional<Tensor>>& b,
    at::ArrayRef<Scalar> c,
    at::IntArrayRef d,
    at::IntArrayRef e,
    at::ArrayRef<double> f,
    c10::List<bool> g,
    at::ArrayRef<std::string> h,
    std::array<bool, 2> i) {
  return {a.vec(), b.vec(), c.back(), c10::fromIntArrayRefSlow(d).vec(), e.vec(), f.vec(), g, h.vec(), c10::List<bool>({i[0], i[1]})};
}

std::tuple<Vector<Vector<int64_t>>, Vector<Vector<double>>, Vector<Vector<std::string>>>
nested(at::ArrayRef<Vector<int64_t>> a, at::ArrayRef<Vector<double>> b, at::ArrayRef<Vector<std::string>> c) {
  return {a.vec(), b.vec(), c.vec()};
}

template <class List>
auto owned(const List& list) {
  return list ? std::optional(list->vec()) : std::nullopt;
}

std::tuple<Optional<Vector<Tensor>>, Optional<Vector<int64_t>>, Optional<Vector<double>>, Optional<Vector<std::string>>, Optional<c10::List<bool>>>
optional_lists(
    Optional<at::TensorList> a,
    at::OptionalIntArrayRef b,
    Optional<at::ArrayRef<double>> c,
    Optional<at::ArrayRef<std::string>> d,
    Optional<c10::List<bool>> e) {
  return {owned(a), owned(b), owned(c), owned(d), e};
}

} // namespace forms::native
