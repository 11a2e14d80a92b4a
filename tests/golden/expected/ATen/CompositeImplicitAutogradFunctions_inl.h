// [dispatch_namespace]
compositeimplicitautograd
// [DispatchKeyFunctions_inl_includes]

// [dispatch_namespaced_declarations]
namespace at::compositeimplicitautograd {

TORCH_API ::std::tuple<at::Tensor,at::Tensor> crest(const at::Tensor & self, c10::string_view edge="wrap");

} // namespace at::compositeimplicitautograd
