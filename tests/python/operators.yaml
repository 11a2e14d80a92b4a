# Invented operators, for each rule of the Python bindings. Model-written.

- func: blend(Tensor self, Tensor other, *, Scalar alpha=1, Scalar beta=0.5) -> Tensor
  variants: function, method
- func: blend.out(Tensor self, Tensor other, *, Scalar alpha=1, Scalar beta=0.5, Tensor(a!) out) -> Tensor(a!)
- func: blend.Scalar(Tensor self, Scalar other, *, Scalar alpha=1, Scalar beta=0.5) -> Tensor
  variants: function, method
- func: blend_(Tensor(a!) self, Tensor other) -> Tensor(a!)
  variants: function, method
- func: blend_backward(Tensor grad) -> Tensor

# Their order by text is not the order in which they must be tried.
- func: pick.list(Tensor self, int[] at) -> Tensor
- func: pick.scalar(Tensor self, Scalar at) -> Tensor
- func: pick.int(Tensor self, int at) -> Tensor
- func: pick.tensor(Tensor self, Tensor at) -> Tensor
- func: pick.tensors(Tensor self, Tensor[] at) -> Tensor

- func: everything(Tensor? a, Tensor?[] b, Scalar? c, Scalar[] d, int? e, int[2]? f, SymInt g, SymInt? h, SymInt[]? i, float? j, float[]? k, bool? l, str? m, ScalarType? n, Layout? o, Device? p, MemoryFormat? q, Generator? r) -> Tensor
  tags: nondeterministic_seeded
  dispatch:
    CPU: everything
- func: required(Tensor a, ScalarType b, Layout c, Device d, MemoryFormat e, Storage f, Stream g, DeviceIndex h, float[] i, Tensor[2] j, str k) -> Tensor
- func: defaults(Tensor self, float a=1e-5, float b=2, float c=1., int[2] d=3, int[] e=[], SymInt[2] f=[-2,1], bool g=True, str h='it\'s', str l="a\tb", int i=Mean, int? j=4, Scalar? k=-0.25, MemoryFormat m=contiguous_format) -> Tensor

- func: extremes(Tensor self, int dim=-1) -> (Tensor least, Tensor most)
  variants: function, method
- func: extremes.out(Tensor self, int dim=-1, *, Tensor(a!) low, Tensor(b!) high) -> (Tensor(a!) least, Tensor(b!) most)
- func: measure(Tensor self) -> (float, int)
- func: pieces(Tensor self) -> Tensor[]
- func: kind_of(Tensor self) -> ScalarType
- func: is_ready() -> bool
- func: is_tidy(Tensor self) -> bool
  variants: method
- func: __ior__.Tidy(Tensor(a!) self, Tensor other) -> Tensor(a!)
  variants: method
- func: _foreach_tidy_(Tensor(a!)[] self) -> ()
  device_check: NoCheck
  dispatch:
    CPU: foreach_tidy_

- func: steps(SymInt n, *, ScalarType? dtype=long, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CompositeExplicitAutograd: steps
- func: steps.out(SymInt n, *, Tensor(a!) out) -> Tensor(a!)
- func: steps_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  dispatch:
    CompositeExplicitAutograd: steps_like
- func: new_steps(Tensor self, int[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CompositeExplicitAutograd: new_steps
  variants: method
- func: token(int n) -> Tensor
  category_override: dummy

- func: soften(Tensor self, float by=0.1) -> Tensor
  python_module: nn
- func: linalg_tidy(Tensor A) -> Tensor
  python_module: linalg
- func: elsewhere(Tensor self) -> (Tensor a, Tensor b)
  python_module: unbound
