# Twins of ATen's operators, with kernels as plain as most authors write them.
- func: twins::mul(Tensor self, Tensor other) -> Tensor
  structured_delegate: mul.out
  tags: pointwise
- func: twins::mul_(Tensor(a!) self, Tensor other) -> Tensor(a!)
  structured_delegate: mul.out
  tags: pointwise
- func: twins::mul.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch: {CPU: mul_cpu}
- func: twins::flipud(Tensor self) -> Tensor
  structured_delegate: flipud.out
- func: twins::flipud.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch: {CPU: flipud_cpu}
- func: twins::exp(Tensor x) -> Tensor
  dispatch: {CompositeExplicitAutograd: exp}
  autogen: exp.out
- func: twins::sin(Tensor x) -> Tensor
  dispatch: {CompositeExplicitAutograd: sin}
- func: twins::sin_(Tensor(a!) x) -> Tensor(a!)
  dispatch: {CompositeExplicitAutograd: sin_}
- func: twins::add_to(Tensor! total, Tensor values) -> ()
  dispatch: {CPU: add_to}

# What formulas can get wrong.
- func: twins::same(Tensor self) -> Tensor
  dispatch: {CompositeExplicitAutograd: same}
- func: twins::partly(Tensor self, Tensor output, Tensor[] others) -> Tensor
  dispatch: {CompositeExplicitAutograd: partly}
- func: twins::multiples(Tensor self, int count) -> Tensor[]
  dispatch: {CompositeExplicitAutograd: multiples}
- func: twins::first_row(Tensor(a) self) -> Tensor(a)
  dispatch: {CPU: first_row, Meta: first_row}
- func: twins::counted(Tensor self, Tensor! calls) -> Tensor
  dispatch: {CompositeExplicitAutograd: counted}
- func: twins::keeps(Tensor self, Tensor?[] slots, str text, str? maybe, complex z, bool[] flags, bool[2] pair, float[]? reals, str[] words, int[][] nested, SymInt[] sizes, Scalar[] numbers, Device device, ScalarType? dtype, __torch__.torch.classes.twins.Table table) -> Tensor
  dispatch: {CPU: keeps, Meta: keeps}

# Autocast.
- func: twins::mm(Tensor self, Tensor other) -> Tensor
  dispatch: {CompositeExplicitAutograd: mm}
- func: twins::mm_low(Tensor self, Tensor other) -> Tensor
  dispatch: {CompositeExplicitAutograd: mm}
  autocast: lower_precision_fp
- func: twins::mm_full(Tensor self, Tensor other) -> Tensor
  dispatch: {CompositeExplicitAutograd: mm}
  autocast: fp32
- func: twins::mm_widest(Tensor self, Tensor other) -> Tensor
  dispatch: {CompositeExplicitAutograd: mm}
  autocast: promote

# Random numbers.
- func: twins::noise(Tensor self) -> Tensor
  dispatch: {CompositeExplicitAutograd: noise}
  tags: nondeterministic_seeded
- func: twins::shake(Tensor self, *, Generator? generator=None) -> Tensor
  dispatch: {CompositeExplicitAutograd: shake}
- func: twins::scramble_(Tensor(a!) self, *, Generator? generator=None) -> Tensor(a!)
  dispatch: {CompositeExplicitAutograd: scramble_}
  autogen: scramble, scramble.out
- func: twins::fill_noise(Tensor! buffer) -> ()
  dispatch: {CPU: fill_noise}
  tags: nondeterministic_seeded

# Entries that TORCH_LIBRARY takes.
- func: twins::lookup(__torch__.torch.classes.twins.Table table, Tensor keys) -> Tensor
- func: twins::either(__torch__.torch.classes.twins.Table? first, __torch__.torch.classes.twins.Table second) -> __torch__.torch.classes.twins.Table
- func: twins::relocate(Tensor x, Device target="meta", Device spare='cuda:1') -> (Tensor, str)
- func: twins::staircase(int steps, Device device) -> Tensor
  dispatch: {CPU: staircase_cpu, Meta: staircase_meta}
- func: twins::trim.by_row(Tensor x, int row) -> Tensor
- func: twins::trim_by.row(Tensor x, Tensor row) -> Tensor
