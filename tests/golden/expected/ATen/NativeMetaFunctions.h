// [NativeMetaFunctions_includes]

// [NativeMetaFunctions_declarations]
struct TORCH_API structured_glaze : public at::impl::MetaBase {
  template <bool HEIGHT = false, bool WIDTH = false>
  struct TORCH_API precompute_out {
    precompute_out<true, WIDTH> set_height(int64_t value) {
      static_assert(!HEIGHT, "height is set twice");
      return {value, this->width};
    }
    precompute_out<HEIGHT, true> set_width(int64_t value) {
      static_assert(!WIDTH, "width is set twice");
      return {this->height, value};
    }
    int64_t height;
    int64_t width;
  };
  using meta_return_ty = precompute_out<true, true>;
  meta_return_ty meta(const at::Tensor & self, at::IntArrayRef window, at::OptionalTensorRef mask);
};

struct TORCH_API structured_blend : public TensorIteratorBase {
  void meta(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight);
};
