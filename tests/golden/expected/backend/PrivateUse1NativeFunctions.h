// [namespace_prologue]
namespace pebble {
// [class_name]
PrivateUse1NativeFunctions
// [dispatch_declarations]
  static at::Tensor & glaze_out(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out);
  static at::Tensor nudge(const at::Tensor & self, at::TensorList others);
  static at::Tensor ramp_symint(c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory);
  static ::std::tuple<at::Tensor,at::Tensor> crest(const at::Tensor & self, c10::string_view edge);
// [namespace_epilogue]
} // namespace pebble
