// [ops_headers]
#include <ATen/ops/blend_ops.h>
#include <ATen/ops/glaze_ops.h>
#include <ATen/ops/peel_copy_ops.h>
#include <ATen/ops/peel_ops.h>
// [func_definitions]
// aten::glaze_(Tensor(a!) self, int[2] window, Tensor? mask=None) -> Tensor(a!)
at::Tensor & glaze_(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  if (!disable_meta_reference()) {
    auto _self_meta = opforge::on_meta(to_meta, self);
    auto _mask_meta = opforge::on_meta(to_meta, mask);
    const opforge::MetaRun _scope(exclude_keys_for_meta_dispatch);
    at::_ops::glaze_::call(_self_meta.value, window, _mask_meta.value);
  }
  auto _self_plain = opforge::unwrap(self);
  auto _mask_plain = opforge::unwrap(mask);
  opforge::Unwrapped _scope;
  if (!opforge::all_functional(self)) {
    opforge::check_inputs_are_plain(mask);
    at::_ops::glaze_::call(_self_plain.value, window, _mask_plain.value);
    return self;
  }
  opforge::Local<at::Tensor> _result{at::_ops::glaze::call(_self_plain.value, window, _mask_plain.value)};
  _scope.end();
  opforge::update(self, _result.value);
  return self;
}

// aten::blend.out(Tensor self, Tensor other, Scalar weight=1, *, Tensor(a!) out) -> Tensor(a!)
at::Tensor & blend_out_out(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out) {
  auto _self_plain = opforge::unwrap(self);
  auto _other_plain = opforge::unwrap(other);
  auto _out_plain = opforge::unwrap(out);
  opforge::Unwrapped _scope;
  if (!opforge::all_functional(out)) {
    opforge::check_inputs_are_plain(self, other);
    at::_ops::blend_out::call(_self_plain.value, _other_plain.value, weight, _out_plain.value);
    return out;
  }
  opforge::Local<at::Tensor> _result{at::_ops::blend::call(_self_plain.value, _other_plain.value, weight)};
  _scope.end();
  opforge::update(out, _result.value);
  return out;
}

// aten::peel(Tensor(a) self, int dim=0) -> Tensor(a)
at::Tensor peel(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, int64_t dim) {
  auto _self_plain = opforge::unwrap(self, opforge::stale);
  if (!opforge::all_functional(self)) {
    const opforge::Unwrapped _scope;
    return at::_ops::peel::call(_self_plain.value, dim);
  }
  const bool reapply_views = opforge::functional::getFunctionalizationReapplyViewsTLS();
  const bool _needs_strides = opforge::lacks_strides(self) && !disable_meta_reference();
  opforge::Local<at::Tensor> _strided{};
  if (_needs_strides) {
    auto _self_meta = opforge::on_meta(to_meta, self);
    const opforge::MetaRun _scope(exclude_keys_for_meta_dispatch);
    _strided.value = at::_ops::peel::call(_self_meta.value, dim);
  }
  auto _meta = std::make_shared<peel_ViewMeta>(false, reapply_views, opforge::inverse_mode(reapply_views), dim);
  opforge::Unwrapped _scope;
  const opforge::Local<at::Tensor> _result{
      reapply_views ? at::_ops::peel::call(_self_plain.value, dim) : at::_ops::peel_copy::call(_self_plain.value, dim)};
  _scope.end();
  auto _view =
      opforge::functional::create_functional_tensor_with_view_meta(_result.value, self, _meta);
  if (_needs_strides) {
    opforge::functional::set_sizes_strides_offset(_view, _strided.value);
  }
  return _view;
}
// [func_registrations]
opforge::impl(m, "glaze_", &functionalization::glaze_);
opforge::impl(m, "blend.out", &functionalization::blend_out_out);
opforge::impl(m, "peel", &functionalization::peel)
