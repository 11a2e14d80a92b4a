// [name]
blend
// [native_definitions]
namespace {

void blend_kernel(TensorIteratorBase& iter, const at::Scalar & weight) {
  AT_DISPATCH_SWITCH(iter.common_dtype(), "blend_stub",
    AT_DISPATCH_CASE(at::ScalarType::Bool, [&] {
      const auto _weight_value = weight.to<scalar_t>();
      cpu_kernel(iter,
          [=](scalar_t self, scalar_t other) { return ufunc::blend(self, other, _weight_value); });
    })
    AT_DISPATCH_CASE(at::ScalarType::Float, [&] {
      const auto _weight_value = weight.to<scalar_t>();
      const at::vec::Vectorized<scalar_t> _weight_lanes(_weight_value);
      cpu_kernel_vec(iter,
          [=](scalar_t self, scalar_t other) { return ufunc::blend(self, other, _weight_value); },
          [=](at::vec::Vectorized<scalar_t> self, at::vec::Vectorized<scalar_t> other) { return ufunc::blend(self, other, _weight_lanes); });
    })
  );
}

} // namespace

using blend_fn = void (*)(TensorIteratorBase&, const at::Scalar &);
DECLARE_DISPATCH(blend_fn, blend_stub)
REGISTER_DISPATCH(blend_stub, &blend_kernel)
