// [op_headers]
#include <ATen/ops/peel_copy_ops.h>
#include <ATen/ops/peel_ops.h>
// [view_meta_implementations]
at::Tensor peel_ViewMeta::forward(const at::Tensor& base) {
  return reapply_views ? at::_ops::peel::call(base, dim) : at::_ops::peel_copy::call(base, dim);
}

at::Tensor peel_ViewMeta::reverse(const at::Tensor& base, const Tensor& mutated_view) {
  return at::functionalization::FunctionalInverses::peel_inverse(base, mutated_view, inverse_return_mode, dim);
}
