// [view_meta_declarations]
struct TORCH_API peel_ViewMeta : public ViewMeta {
  FUNCTIONALIZATION_VIEWMETA_NAME(peel_ViewMeta)
  FUNCTIONALIZATION_VIEWMETA_SERIALIZABLE_TUPLE(bool, bool, at::functionalization::InverseReturnMode, int64_t);
  peel_ViewMeta(const SerializableTuple& tpl)
      : peel_ViewMeta(std::get<0>(tpl), std::get<1>(tpl), std::get<2>(tpl), std::get<3>(tpl)) {}
  peel_ViewMeta(bool has_symbolic_inputs, bool reapply_views, at::functionalization::InverseReturnMode inverse_return_mode, int64_t dim)
      : at::functionalization::ViewMeta(has_symbolic_inputs, /*is_multi_output=*/false, /*is_as_strided=*/false, 0),
        reapply_views(reapply_views), inverse_return_mode(inverse_return_mode), dim(dim) {}
  Tensor forward(const Tensor& base) override;
  Tensor reverse(const Tensor& base, const Tensor& mutated_view) override;
  SerializableTuple to_serializable_tuple() {
    return std::make_tuple(has_symbolic_inputs, reapply_views, inverse_return_mode, dim);
  }
  bool reapply_views;
  at::functionalization::InverseReturnMode inverse_return_mode;
  int64_t dim;
};
