// [NativeFunctions_includes]
#include <ATen/NativeMetaFunctions.h>
// [NativeFunctions_declarations]
namespace at::native {

struct TORCH_API structured_glaze_out_cpu : public at::meta::structured_glaze {
  void impl(const at::Tensor & self, int64_t height, int64_t width, at::OptionalTensorRef mask, const at::Tensor & out);
};
struct TORCH_API structured_glaze_out_cuda : public at::meta::structured_glaze {
  void impl(const at::Tensor & self, int64_t height, int64_t width, at::OptionalTensorRef mask, const at::Tensor & out);
};
struct TORCH_API structured_ufunc_blend_CPU : public at::meta::structured_blend {
  void impl(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, const at::Tensor & out);
};
struct TORCH_API structured_ufunc_blend_CUDA : public at::meta::structured_blend {
  void impl(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, const at::Tensor & out);
};
TORCH_API at::Tensor & nudge_(at::Tensor & self, at::TensorList others);
TORCH_API at::Tensor nudge(const at::Tensor & self, at::TensorList others);
TORCH_API at::Tensor & nudge_out(const at::Tensor & self, at::TensorList others, at::Tensor & out);
TORCH_API at::Tensor ramp(int64_t steps, ::std::optional<at::ScalarType> dtype={}, ::std::optional<at::Layout> layout={}, ::std::optional<at::Device> device={}, ::std::optional<bool> pin_memory={});
TORCH_API at::Tensor peel(const at::Tensor & self, int64_t dim=0);
TORCH_API at::Tensor peel_copy(const at::Tensor & self, int64_t dim=0);
TORCH_API ::std::tuple<at::Tensor,at::Tensor> crest(const at::Tensor & self, c10::string_view edge="wrap");

} // namespace at::native
