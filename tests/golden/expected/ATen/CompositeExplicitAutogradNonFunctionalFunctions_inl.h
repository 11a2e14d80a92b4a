// [dispatch_namespace]
compositeexplicitautogradnonfunctional
// [DispatchKeyFunctions_inl_includes]

// [dispatch_namespaced_declarations]
namespace at::compositeexplicitautogradnonfunctional {

TORCH_API at::Tensor glaze(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={});
TORCH_API at::Tensor & glaze_(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={});
TORCH_API at::Tensor blend(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight=1);
TORCH_API at::Tensor peel_copy(const at::Tensor & self, int64_t dim=0);

} // namespace at::compositeexplicitautogradnonfunctional
