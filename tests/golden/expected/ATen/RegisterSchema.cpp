// [aten_schema_registrations]
const std::vector<at::Tag> tag_sets[] = {
  {},
  {at::Tag::out},
  {at::Tag::view_copy},
  {at::Tag::generated, at::Tag::out},
  {at::Tag::generated},
};
static constexpr struct { int tag_set; const char* text; } schemas[] = {
  {0, "glaze(Tensor self, int[2] window, Tensor? mask=None) -> Tensor"},
  {0, "glaze_(Tensor(a!) self, int[2] window, Tensor? mask=None) -> Tensor(a!)"},
  {1, "glaze.out(Tensor self, int[2] window, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)"},
  {0, "blend(Tensor self, Tensor other, Scalar weight=1) -> Tensor"},
  {1, "blend.out(Tensor self, Tensor other, Scalar weight=1, *, Tensor(a!) out) -> Tensor(a!)"},
  {0, "nudge_(Tensor(a!) self, Tensor[] others) -> Tensor(a!)"},
  {0, "ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"},
  {0, "peel(Tensor(a) self, int dim=0) -> Tensor(a)"},
  {2, "peel_copy(Tensor self, int dim=0) -> Tensor"},
  {0, "crest(Tensor self, str edge=\"wrap\") -> (Tensor values, Tensor indices)"},
  {3, "nudge.out(Tensor self, Tensor[] others, *, Tensor(a!) out) -> Tensor(a!)"},
  {4, "nudge(Tensor self, Tensor[] others) -> Tensor"},
};
for (const auto& row : schemas) m.def(static_cast<const char*>(row.text), tag_sets[row.tag_set]);
// [schema_registrations]

