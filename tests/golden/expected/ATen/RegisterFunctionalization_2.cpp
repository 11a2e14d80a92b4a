// [ops_headers]
#include <ATen/ops/glaze_ops.h>
#include <ATen/ops/nudge_ops.h>
// [func_definitions]
[[maybe_unused]] constexpr opforge::Rehearsal rehearsal{
    &to_meta,
    exclude_keys_for_meta_dispatch,
    &disable_meta_reference};

// aten::glaze.out(Tensor self, int[2] window, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)
at::Tensor & glaze_out_out(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask, at::Tensor & out) {
  opforge::catch_up(self, mask, out);
  if (!opforge::are_wrappers(out)) {
    opforge::forbid_leak(self, mask);
    opforge::beneath(&at::_ops::glaze_out::call, self, window, mask, out);
    return out;
  }
  opforge::Local<at::Tensor> _fresh{opforge::beneath(&at::_ops::glaze::call, self, window, mask)};
  opforge::overwrite(out, _fresh.value);
  return out;
}

// aten::nudge.out(Tensor self, Tensor[] others, *, Tensor(a!) out) -> Tensor(a!)
at::Tensor & nudge_out_out(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, at::TensorList others, at::Tensor & out) {
  opforge::catch_up(self, others, out);
  if (!opforge::are_wrappers(out)) {
    opforge::forbid_leak(self, others);
    opforge::beneath(&at::_ops::nudge_out::call, self, others, out);
    return out;
  }
  opforge::Local<at::Tensor> _fresh{opforge::beneath(&at::_ops::nudge::call, self, others)};
  opforge::overwrite(out, _fresh.value);
  return out;
}

// aten::nudge_(Tensor(a!) self, Tensor[] others) -> Tensor(a!)
at::Tensor & nudge_(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::TensorList others) {
  rehearsal.check(&at::_ops::nudge_::call, self, others);
  opforge::catch_up(self, others);
  if (!opforge::are_wrappers(self)) {
    opforge::forbid_leak(others);
    opforge::beneath(&at::_ops::nudge_::call, self, others);
    return self;
  }
  opforge::Local<at::Tensor> _fresh{opforge::beneath(&at::_ops::nudge::call, self, others)};
  opforge::overwrite(self, _fresh.value);
  return self;
}
// [func_registrations]
opforge::impl(m, "glaze.out", &functionalization::glaze_out_out);
opforge::impl(m, "nudge.out", &functionalization::nudge_out_out);
opforge::impl(m, "nudge_", &functionalization::nudge_)
