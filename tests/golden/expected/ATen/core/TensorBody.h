// [tensor_method_declarations]
at::Tensor glaze(at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={}) const;
at::Tensor & glaze_(at::IntArrayRef window, const ::std::optional<at::Tensor> & mask={}) const;
// [tensor_method_definitions]
// aten::glaze(Tensor self, int[2] window, Tensor? mask=None) -> Tensor
inline at::Tensor Tensor::glaze(at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) const {
  return at::_ops::glaze::call(const_cast<Tensor&>(*this), window, mask);
}

// aten::glaze_(Tensor(a!) self, int[2] window, Tensor? mask=None) -> Tensor(a!)
inline at::Tensor & Tensor::glaze_(at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) const {
  return at::_ops::glaze_::call(const_cast<Tensor&>(*this), window, mask);
}
