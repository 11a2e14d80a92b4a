// [name]
blend
// [cuda_headers]
#include <ATen/native/cuda/Loops.cuh>
// [meta_declaration]
struct TORCH_API structured_blend : public TensorIteratorBase {
  void meta(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight);
};
// [native_declaration]
struct TORCH_API structured_ufunc_blend_CUDA : public at::meta::structured_blend {
  void impl(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, const at::Tensor & out);
};
// [native_definitions]
template <typename scalar_t>
struct CUDAFunctorOnOther_blend {
  using opmath_t = at::opmath_type<scalar_t>;
  opmath_t self;
  opmath_t weight;
  __device__ scalar_t operator()(scalar_t other) const {
    return ufunc::blend(self, static_cast<opmath_t>(other), weight);
  }
};

template <typename scalar_t>
struct CUDAFunctorOnSelf_blend {
  using opmath_t = at::opmath_type<scalar_t>;
  opmath_t other;
  opmath_t weight;
  __device__ scalar_t operator()(scalar_t self) const {
    return ufunc::blend(static_cast<opmath_t>(self), other, weight);
  }
};

template <typename scalar_t>
struct CUDAFunctor_blend {
  using opmath_t = at::opmath_type<scalar_t>;
  opmath_t weight;
  __device__ scalar_t operator()(scalar_t self, scalar_t other) const {
    return ufunc::blend(static_cast<opmath_t>(self), static_cast<opmath_t>(other), weight);
  }
};

using blend_fn = void (*)(TensorIteratorBase&, const at::Scalar &);
DECLARE_DISPATCH(blend_fn, blend_stub)

void blend_kernel(TensorIteratorBase& iter, const at::Scalar & weight) {
  AT_DISPATCH_SWITCH(iter.common_dtype(), "ufunc_blend_CUDA",
    AT_DISPATCH_CASE(at::ScalarType::Bool, [&] {
      using opmath_t [[maybe_unused]] = at::opmath_type<scalar_t>;
      if (iter.is_cpu_scalar(1)) {
        const auto functor = (CUDAFunctorOnOther_blend<scalar_t>{iter.scalar_value<opmath_t>(1), weight.to<opmath_t>()});
        iter.remove_operand(1);
        return gpu_kernel(iter, functor);
      }
      if (iter.is_cpu_scalar(2)) {
        const auto functor = (CUDAFunctorOnSelf_blend<scalar_t>{iter.scalar_value<opmath_t>(2), weight.to<opmath_t>()});
        iter.remove_operand(2);
        return gpu_kernel(iter, functor);
      }
      gpu_kernel(iter, (CUDAFunctor_blend<scalar_t>{weight.to<opmath_t>()}));
    })
    AT_DISPATCH_CASE(at::ScalarType::Float, [&] {
      using opmath_t [[maybe_unused]] = at::opmath_type<scalar_t>;
      if (iter.is_cpu_scalar(1)) {
        const auto functor = (CUDAFunctorOnOther_blend<scalar_t>{iter.scalar_value<opmath_t>(1), weight.to<opmath_t>()});
        iter.remove_operand(1);
        return gpu_kernel(iter, functor);
      }
      if (iter.is_cpu_scalar(2)) {
        const auto functor = (CUDAFunctorOnSelf_blend<scalar_t>{iter.scalar_value<opmath_t>(2), weight.to<opmath_t>()});
        iter.remove_operand(2);
        return gpu_kernel(iter, functor);
      }
      gpu_kernel(iter, (CUDAFunctor_blend<scalar_t>{weight.to<opmath_t>()}));
    })
  );
}
REGISTER_DISPATCH(blend_stub, &blend_kernel)

TORCH_IMPL_FUNC(ufunc_blend_CUDA)(const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, const at::Tensor & out) {
  blend_kernel(*this, weight);
}
