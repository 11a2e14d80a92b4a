// [dispatch_namespace]
cpu
// [DispatchKeyFunctions_inl_includes]

// [dispatch_namespaced_declarations]
namespace at::cpu {

TORCH_API at::Tensor glaze(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={});
TORCH_API at::Tensor & glaze_(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={});
TORCH_API at::Tensor & glaze_out(at::Tensor & out, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={});
TORCH_API at::Tensor & glaze_outf(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out);
TORCH_API at::Tensor blend(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight=1);
TORCH_API at::Tensor & blend_out(at::Tensor & out, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight=1);
TORCH_API at::Tensor & blend_outf(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out);
TORCH_API at::Tensor & nudge_(at::Tensor & self, at::TensorList others);
TORCH_API at::Tensor ramp(int64_t steps, at::TensorOptions options={});
TORCH_API at::Tensor ramp(int64_t steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory);
TORCH_API at::Tensor ramp_symint(c10::SymInt steps, at::TensorOptions options={});
TORCH_API at::Tensor ramp_symint(c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory);
TORCH_API at::Tensor peel(const at::Tensor & self, int64_t dim=0);

} // namespace at::cpu
