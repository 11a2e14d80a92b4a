# Names, defaults and types that no release has yet.
- func: method(Tensor self, int val, int N, int n, int to=-1, float type=-.5, Scalar open=-2, Scalar value=True) -> Tensor
- func: Upper(Tensor self, str text="*/ (* \" \t\101 é", str other='*)') -> Tensor
- func: upper(*, int restrict, int result, int[2] size=-1, int huge=9223372036854775807) -> (Tensor a, int b, int[] c)
- func: pick.Item(Tensor self, int reduction, int? linux=3) -> (Layout, MemoryFormat, Device)
- func: pick.item(Tensor self, Tensor[]? more, Scalar[]? numbers, str[] words, bool[2]? flags, float[] weights=[1.,2e3]) -> ()
- func: place(Tensor call, Storage? tuple, Stream? unit, Generator argv, QScheme? scheme, SymBool flag, DeviceIndex? index) -> float
  tags: nondeterministic_seeded
- func: both(Tensor(a!) self, Tensor? other, Tensor?[]? holes) -> ()
- func: extra::scale(Tensor self, ScalarType dtype=float, Layout layout=strided) -> Tensor
