// [dispatch_namespace]
compositeexplicitautograd
// [DispatchKeyFunctions_inl_includes]

// [dispatch_namespaced_declarations]
namespace at::compositeexplicitautograd {

TORCH_API at::Tensor & nudge_out(at::Tensor & out, const at::Tensor & self, at::TensorList others);
TORCH_API at::Tensor & nudge_outf(const at::Tensor & self, at::TensorList others, at::Tensor & out);
TORCH_API at::Tensor nudge(const at::Tensor & self, at::TensorList others);

} // namespace at::compositeexplicitautograd
