// [ops_headers]
#include <ATen/ops/glaze_ops.h>
#include <ATen/ops/nudge_ops.h>
// [func_definitions]
// aten::glaze.out(Tensor self, int[2] window, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)
at::Tensor & glaze_out_out(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out) {
  auto _self_plain = opforge::unwrap(self);
  auto _mask_plain = opforge::unwrap(mask);
  auto _out_plain = opforge::unwrap(out);
  opforge::Unwrapped _scope;
  if (!opforge::all_functional(out)) {
    opforge::check_inputs_are_plain(self, mask);
    at::_ops::glaze_out::call(_self_plain.value, window, _mask_plain.value, _out_plain.value);
    return out;
  }
  opforge::Local<at::Tensor> _result{at::_ops::glaze::call(_self_plain.value, window, _mask_plain.value)};
  _scope.end();
  opforge::update(out, _result.value);
  return out;
}

// aten::nudge.out(Tensor self, Tensor[] others, *, Tensor(a!) out) -> Tensor(a!)
at::Tensor & nudge_out_out(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::TensorList others, at::Tensor & out) {
  auto _self_plain = opforge::unwrap(self);
  auto _others_plain = opforge::unwrap(others);
  auto _out_plain = opforge::unwrap(out);
  opforge::Unwrapped _scope;
  if (!opforge::all_functional(out)) {
    opforge::check_inputs_are_plain(self, others);
    at::_ops::nudge_out::call(_self_plain.value, _others_plain.value, _out_plain.value);
    return out;
  }
  opforge::Local<at::Tensor> _result{at::_ops::nudge::call(_self_plain.value, _others_plain.value)};
  _scope.end();
  opforge::update(out, _result.value);
  return out;
}

// aten::nudge_(Tensor(a!) self, Tensor[] others) -> Tensor(a!)
at::Tensor & nudge_(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::TensorList others) {
  if (!disable_meta_reference()) {
    auto _self_meta = opforge::on_meta(to_meta, self);
    auto _others_meta = opforge::on_meta(to_meta, others);
    const opforge::MetaRun _scope(exclude_keys_for_meta_dispatch);
    at::_ops::nudge_::call(_self_meta.value, _others_meta.value);
  }
  auto _self_plain = opforge::unwrap(self);
  auto _others_plain = opforge::unwrap(others);
  opforge::Unwrapped _scope;
  if (!opforge::all_functional(self)) {
    opforge::check_inputs_are_plain(others);
    at::_ops::nudge_::call(_self_plain.value, _others_plain.value);
    return self;
  }
  opforge::Local<at::Tensor> _result{at::_ops::nudge::call(_self_plain.value, _others_plain.value)};
  _scope.end();
  opforge::update(self, _result.value);
  return self;
}
// [func_registrations]
opforge::impl(m, "glaze.out", &functionalization::glaze_out_out);
opforge::impl(m, "nudge.out", &functionalization::nudge_out_out);
opforge::impl(m, "nudge_", &functionalization::nudge_)
