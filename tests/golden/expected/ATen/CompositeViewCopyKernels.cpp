// [ops_headers]
#include <ATen/ops/nudge_native.h>
#include <ATen/ops/nudge_ops.h>
#include <ATen/ops/peel_copy_native.h>
#include <ATen/ops/peel_copy_ops.h>
#include <ATen/ops/peel_native.h>
#include <ATen/ops/peel_ops.h>
// [CompositeViewCopyKernel_Definitions]
at::Tensor peel_copy(const at::Tensor & self, int64_t dim) {
  return at::_ops::peel::call(self, dim).clone(at::MemoryFormat::Contiguous);
}
// [GeneratedCompositeFunctional_Definitions]
at::Tensor nudge(const at::Tensor & self, at::TensorList others) {
  auto _self_clone = clone_arg(self);
  at::_ops::nudge_::call(_self_clone, others);
  return _self_clone;
}
// [GeneratedCompositeOut_Definitions]
at::Tensor & nudge_out(const at::Tensor & self, at::TensorList others, at::Tensor & out) {
  auto _result = at::_ops::nudge::call(self, others);
  resize_out_helper(out, _result);
  copy_arg(out, _result);
  return out;
}
