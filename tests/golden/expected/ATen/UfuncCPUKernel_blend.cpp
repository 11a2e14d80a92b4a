// [name]
blend
// [native_definitions]
namespace {

void blend_kernel(TensorIteratorBase& iter, const at::Scalar & weight) {
  AT_DISPATCH_SWITCH(iter.common_dtype(), "blend_stub",
    AT_DISPATCH_CASE(at::ScalarType::Bool, [&] {
      cpu_kernel(
          iter,
          [weight = scalar_t(weight.to<scalar_t>())](scalar_t self, scalar_t other) { return ufunc::blend(self, other, weight); });
    })
    AT_DISPATCH_CASE(at::ScalarType::Float, [&] {
      cpu_kernel_vec(
          iter,
          [weight = scalar_t(weight.to<scalar_t>())](scalar_t self, scalar_t other) { return ufunc::blend(self, other, weight); },
          [weight = at::vec::Vectorized<scalar_t>(weight.to<scalar_t>())](at::vec::Vectorized<scalar_t> self, at::vec::Vectorized<scalar_t> other) { return ufunc::blend(self, other, weight); });
    })
  );
}

} // namespace

using blend_fn = void (*)(TensorIteratorBase&, const at::Scalar &);
DECLARE_DISPATCH(blend_fn, blend_stub)
REGISTER_DISPATCH(blend_stub, &blend_kernel)
