- func: aten::blend(Tensor self, Tensor other, *, Scalar weight=1) -> Tensor
  variants: function, method
  device_check: NoCheck
  structured_delegate: aten::blend.out
  tags: [core, pointwise]

- func: aten::blend_(Tensor(a!) self, Tensor other, *, Scalar weight=1) -> Tensor(a!)
  variants: method
  device_check: NoCheck
  structured_delegate: aten::blend.out
  tags: pointwise

- func: aten::blend.out(Tensor self, Tensor other, *, Scalar weight=1, Tensor(a!) out) -> Tensor(a!)
  device_check: NoCheck
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch:
    CPU, CUDA: blend_out
    MPS: blend_out_mps
  tags: pointwise

- func: aten::peel(Tensor(a) self, int dim=0) -> Tensor(a)
  variants: function, method
  device_guard: False

- func: aten::tile_peaks(Tensor self, int[2] window=[2,2], str edge="wrap", bool keepdim=False) -> (Tensor values, Tensor indices)
  dispatch:
    CPU, CUDA: tile_peaks
    SparseCPU, SparseCUDA: tile_peaks_sparse
  tags: reduction

- func: aten::soften(Tensor self, Tensor? mask=None, float eps=1e-05) -> Tensor
  dispatch:
    CompositeExplicitAutograd: soften
  autogen: aten::soften.out
