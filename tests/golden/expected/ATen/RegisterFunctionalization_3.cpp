// [ops_headers]
#include <ATen/ops/blend_ops.h>
#include <ATen/ops/glaze_ops.h>
#include <ATen/ops/peel_copy_ops.h>
#include <ATen/ops/peel_ops.h>
// [func_definitions]
[[maybe_unused]] constexpr opforge::Rehearsal rehearsal{
    &to_meta,
    exclude_keys_for_meta_dispatch,
    &disable_meta_reference};

// aten::glaze_(Tensor(a!) self, int[2] window, Tensor? mask=None) -> Tensor(a!)
at::Tensor & glaze_(c10::DispatchKeySet dispatchKeySet, at::Tensor & self, at::IntArrayRef window, const ::std::optional<at::Tensor> & mask) {
  rehearsal.check(&at::_ops::glaze_::call, self, window, mask);
  opforge::catch_up(self, mask);
  if (!opforge::are_wrappers(self)) {
    opforge::forbid_leak(mask);
    opforge::beneath(&at::_ops::glaze_::call, self, window, mask);
    return self;
  }
  opforge::Local<at::Tensor> _fresh{opforge::beneath(&at::_ops::glaze::call, self, window, mask)};
  opforge::overwrite(self, _fresh.value);
  return self;
}

// aten::blend.out(Tensor self, Tensor other, Scalar weight=1, *, Tensor(a!) out) -> Tensor(a!)
at::Tensor & blend_out_out(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, const at::Tensor & other, const at::Scalar & weight, at::Tensor & out) {
  opforge::catch_up(self, other, out);
  if (!opforge::are_wrappers(out)) {
    opforge::forbid_leak(self, other);
    opforge::beneath(&at::_ops::blend_out::call, self, other, weight, out);
    return out;
  }
  opforge::Local<at::Tensor> _fresh{opforge::beneath(&at::_ops::blend::call, self, other, weight)};
  opforge::overwrite(out, _fresh.value);
  return out;
}

// aten::peel(Tensor(a) self, int dim=0) -> Tensor(a)
at::Tensor peel(c10::DispatchKeySet dispatchKeySet, const at::Tensor & self, int64_t dim) {
  if (!opforge::are_wrappers(self)) return opforge::beneath(&at::_ops::peel::call, self, dim);
  return opforge::take_view(
      rehearsal,
      std::make_shared<peel_ViewMeta>(false, opforge::keeps_views(), opforge::inverse_mode(), dim),
      &at::_ops::peel::call, &at::_ops::peel_copy::call,
      self, dim);
}
// [func_registrations]
opforge::impl(m, "glaze_", &functionalization::glaze_);
opforge::impl(m, "blend.out", &functionalization::blend_out_out);
opforge::impl(m, "peel", &functionalization::peel)
