// [MethodOperators_includes]

// [MethodOperators_declarations]
struct TORCH_API glaze {
  using schema = at::Tensor (const at::Tensor &, at::IntArrayRef, const ::std::optional<at::Tensor> &);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::glaze";
  static constexpr const char* overload_name = "";
  static constexpr const char* schema_str = "glaze(Tensor self, int[2] window, Tensor? mask=None) -> Tensor";
  static at::Tensor call(const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask);
  static at::Tensor redispatch(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask);
};

struct TORCH_API glaze_ {
  using schema = at::Tensor & (at::Tensor &, at::IntArrayRef, const ::std::optional<at::Tensor> &);
  using ptr_schema = schema*;
  static constexpr const char* name = "aten::glaze_";
  static constexpr const char* overload_name = "";
  static constexpr const char* schema_str = "glaze_(Tensor(a!) self, int[2] window, Tensor? mask=None) -> Tensor(a!)";
  static at::Tensor & call(at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask);
  static at::Tensor & redispatch(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask);
};
