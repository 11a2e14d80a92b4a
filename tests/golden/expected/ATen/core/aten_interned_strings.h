// [aten_symbols]
_(aten, blend) \
_(aten, crest) \
_(aten, glaze) \
_(aten, glaze_) \
_(aten, nudge) \
_(aten, nudge_) \
_(aten, peel) \
_(aten, peel_copy) \
_(aten, ramp)
// [attr_symbols]
_(attr, device) \
_(attr, dim) \
_(attr, dtype) \
_(attr, edge) \
_(attr, layout) \
_(attr, mask) \
_(attr, other) \
_(attr, others) \
_(attr, out) \
_(attr, pin_memory) \
_(attr, self) \
_(attr, steps) \
_(attr, weight) \
_(attr, window)
