// [meta_declaration]
struct TORCH_API structured_blend : public TensorIteratorBase {
  void meta(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight);
};
// [native_declaration]
struct TORCH_API structured_ufunc_blend_CPU : public at::meta::structured_blend {
  void impl(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, const at::Tensor & out);
};
// [native_definitions]
using blend_fn = void (*)(TensorIteratorBase&, const at::Scalar &);
DECLARE_DISPATCH(blend_fn, blend_stub)
DEFINE_DISPATCH(blend_stub);

TORCH_IMPL_FUNC(ufunc_blend_CPU)(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, const at::Tensor & out) {
  blend_stub(device_type(), *this, weight);
}
