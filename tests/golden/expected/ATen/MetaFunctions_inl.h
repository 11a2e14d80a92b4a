// [dispatch_namespace]
meta
// [DispatchKeyFunctions_inl_includes]

// [dispatch_namespaced_declarations]
namespace at::meta {

TORCH_API at::Tensor glaze(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={});
TORCH_API at::Tensor & glaze_(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={});
TORCH_API at::Tensor & glaze_out(at::Tensor & out, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={});
TORCH_API at::Tensor & glaze_outf(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out);
TORCH_API at::Tensor blend(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight=1);
TORCH_API at::Tensor & blend_out(at::Tensor & out, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight=1);
TORCH_API at::Tensor & blend_outf(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out);
TORCH_API at::Tensor & nudge_(at::Tensor & self, at::TensorList others);

} // namespace at::meta
