# ---- Structured

# No fake, an argument between tensors, and symbolic integers.
- func: forms::pad.Tensor(Tensor self, SymInt extra, Tensor? fill=None, SymInt[]? unused=None) -> Tensor
  structured_delegate: pad.out
- func: forms::pad.out(Tensor self, SymInt extra, Tensor? fill=None, SymInt[]? unused=None, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  precomputed:
    - int length
  dispatch:
    CPU: pad_cpu

- func: forms::twice(Tensor self) -> Tensor
  structured_delegate: twice.out
- func: forms::twice_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: twice.out
- func: forms::twice.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch:
    CPU: twice_cpu

- func: forms::ends(Tensor[] tensors, Tensor?[] unused) -> (Tensor, Tensor)
  structured_delegate: ends.out
- func: forms::ends.out(Tensor[] tensors, Tensor?[] unused, *, Tensor(a!) first, Tensor(b!) last) -> (Tensor(a!), Tensor(b!))
  structured: True
  dispatch:
    CPU: ends_cpu

# ---- Writes

- func: forms::bump_(Tensor(a!) self, Scalar by=1) -> Tensor(a!)
  dispatch:
    CPU, CUDA: bump_
  autogen: bump, bump.out

# Its name says in place, but it does not return its argument.
- func: forms::clear_(Tensor![] tensors, Tensor[]? unused=None) -> ()
  dispatch:
    CompositeExplicitAutograd: clear_

- func: forms::count(Tensor self, Tensor(a!) calls) -> Tensor
  dispatch:
    CPU: count
    Meta: count_meta
  autogen: count_functional, count.out

# Neither has a functional form, so PyTorch rewrites them by their tags.
- func: forms::negate_(Tensor(a!) self) -> Tensor(a!)
  dispatch:
    CPU: negate_
- func: forms::store.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU, Meta: store_out

- func: forms::middle(Tensor(a!) first, Tensor(b!) second, Tensor third) -> Tensor(b!)

# ---- Views, and a kernel that hands back its argument

- func: forms::halves(Tensor(a -> *) self) -> Tensor(a)[]
  dispatch:
    CompositeExplicitAutograd: halves

- func: forms::flipped(Tensor(a) self) -> Tensor(a)
  dispatch:
    CPU, Meta: flipped
- func: forms::flipped_copy(Tensor self) -> Tensor
  tags: view_copy
  dispatch:
    CompositeExplicitAutogradNonFunctional: flipped_copy

- func: forms::packed(Tensor self) -> Tensor
  dispatch:
    CPU, Meta: packed

# Its backward is registered in C++.
- func: forms::tripled(Tensor self) -> Tensor
  dispatch:
    CPU, Meta: tripled

# ---- No tensor to dispatch on

- func: forms::sevens(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  tags: pt2_compliant_tag
  dispatch:
    CPU, Meta: sevens_symint

# Ends with \ and holds """, as a "docstring"
- func: forms::defaults(int[2] pair=3, float[] reals=[0.5], str text='a"b\\', ScalarType? dtype=half, int? limit=-1, bool[] flags=[True], int[] rest, *, int last) -> str

- func: forms::from_cpp(Tensor self) -> (Tensor, str)

# ---- Types

- func: forms::scalars(Scalar a, SymInt b, SymBool c, int d, float e, complex f, bool g, str h) -> (Scalar, SymInt, SymBool, int, float, complex, bool, str)
- func: forms::enums(ScalarType a, Layout b, MemoryFormat c, Device d, Storage f, Stream g) -> (ScalarType, Layout, MemoryFormat, Device, Storage, Stream)
- func: forms::optionals(Tensor? a, Scalar? b, SymInt? c, str? d, Device? e, Generator? f, float? g) -> (Tensor?, Scalar?, SymInt?, str?, Device?, Generator?, float?)
- func: forms::lists(Tensor[] a, Tensor?[] b, Scalar[] c, SymInt[] d, int[] e, float[] f, bool[] g, str[] h, bool[2] i) -> (Tensor[], Tensor?[], Scalar, SymInt[], int[], float[], bool[], str[], bool[])
- func: forms::nested(int[][] a, float[][] b, str[][] c) -> (int[][], float[][], str[][])
- func: forms::optional_lists(Tensor[]? a, int[]? b, float[]? c, str[]? d, bool[]? e) -> (Tensor[]?, int[]?, float[]?, str[]?, bool[]?)
