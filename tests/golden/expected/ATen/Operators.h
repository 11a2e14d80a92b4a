// [Operators_includes]
#include <ATen/MethodOperators.h>
// [Operators_declarations]
struct TORCH_API glaze_out {
  using schema = at::Tensor & (const at::Tensor &, at::IntArrayRef, const ::std::optional<at::Tensor> &, at::Tensor &);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::glaze";
  static constexpr const char* overload_name = "out";
  static constexpr const char* schema_str = "glaze.out(Tensor self, int[2] window, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)";
  static at::Tensor & call(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out);
  static at::Tensor & redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out);
};

struct TORCH_API blend {
  using schema = at::Tensor (const at::Tensor &, const at::Tensor &, const at::Scalar &);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::blend";
  static constexpr const char* overload_name = "";
  static constexpr const char* schema_str = "blend(Tensor self, Tensor other, Scalar weight=1) -> Tensor";
  static at::Tensor call(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight);
  static at::Tensor redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight);
};

struct TORCH_API blend_out {
  using schema = at::Tensor & (const at::Tensor &, const at::Tensor &, const at::Scalar &, at::Tensor &);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::blend";
  static constexpr const char* overload_name = "out";
  static constexpr const char* schema_str = "blend.out(Tensor self, Tensor other, Scalar weight=1, *, Tensor(a!) out) -> Tensor(a!)";
  static at::Tensor & call(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out);
  static at::Tensor & redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out);
};

struct TORCH_API nudge_ {
  using schema = at::Tensor & (at::Tensor &, at::TensorList);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::nudge_";
  static constexpr const char* overload_name = "";
  static constexpr const char* schema_str = "nudge_(Tensor(a!) self, Tensor[] others) -> Tensor(a!)";
  static at::Tensor & call(at::Tensor & self, at::TensorList others);
  static at::Tensor & redispatch(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::TensorList others);
};

struct TORCH_API ramp {
  using schema = at::Tensor (c10::SymInt, ::std::optional<at::ScalarType>, ::std::optional<at::Layout>, ::std::optional<at::Device>, ::std::optional<bool>);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::ramp";
  static constexpr const char* overload_name = "";
  static constexpr const char* schema_str = "ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor";
  static at::Tensor call(c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory);
  static at::Tensor redispatch(c10::DispatchKeySet dispatchKeySet, c10::SymInt steps, ::std::optional<at::ScalarType> dtype, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, ::std::optional<bool> pin_memory);
};

struct TORCH_API peel {
  using schema = at::Tensor (const at::Tensor &, int64_t);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::peel";
  static constexpr const char* overload_name = "";
  static constexpr const char* schema_str = "peel(Tensor(a) self, int dim=0) -> Tensor(a)";
  static at::Tensor call(const at::Tensor & self, int64_t dim);
  static at::Tensor redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, int64_t dim);
};

struct TORCH_API peel_copy {
  using schema = at::Tensor (const at::Tensor &, int64_t);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::peel_copy";
  static constexpr const char* overload_name = "";
  static constexpr const char* schema_str = "peel_copy(Tensor self, int dim=0) -> Tensor";
  static at::Tensor call(const at::Tensor & self, int64_t dim);
  static at::Tensor redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, int64_t dim);
};

struct TORCH_API crest {
  using schema = ::std::tuple<at::Tensor,at::Tensor> (const at::Tensor &, c10::string_view);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::crest";
  static constexpr const char* overload_name = "";
  static constexpr const char* schema_str = "crest(Tensor self, str edge=\"wrap\") -> (Tensor values, Tensor indices)";
  static ::std::tuple<at::Tensor,at::Tensor> call(const at::Tensor & self, c10::string_view edge);
  static ::std::tuple<at::Tensor,at::Tensor> redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, c10::string_view edge);
};

struct TORCH_API nudge_out {
  using schema = at::Tensor & (const at::Tensor &, at::TensorList, at::Tensor &);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::nudge";
  static constexpr const char* overload_name = "out";
  static constexpr const char* schema_str = "nudge.out(Tensor self, Tensor[] others, *, Tensor(a!) out) -> Tensor(a!)";
  static at::Tensor & call(const at::Tensor & self, at::TensorList others, at::Tensor & out);
  static at::Tensor & redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::TensorList others, at::Tensor & out);
};

struct TORCH_API nudge {
  using schema = at::Tensor (const at::Tensor &, at::TensorList);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::nudge";
  static constexpr const char* overload_name = "";
  static constexpr const char* schema_str = "nudge(Tensor self, Tensor[] others) -> Tensor";
  static at::Tensor call(const at::Tensor & self, at::TensorList others);
  static at::Tensor redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::TensorList others);
};
