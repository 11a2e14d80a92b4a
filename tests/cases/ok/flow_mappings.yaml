[{device_check: NoCheck, func: 'blend(Tensor self, Tensor other, *, Scalar weight=1) -> Tensor', structured_delegate: blend.out,
    tags: [core, pointwise], variants: 'function, method'}, {device_check: NoCheck, func: 'blend_(Tensor(a!)
      self, Tensor other, *, Scalar weight=1) -> Tensor(a!)', structured_delegate: blend.out, tags: pointwise,
    variants: method}, {device_check: NoCheck, dispatch: {'CPU, CUDA': blend_out, MPS: blend_out_mps},
    func: 'blend.out(Tensor self, Tensor other, *, Scalar weight=1, Tensor(a!) out) -> Tensor(a!)', structured: true,
    structured_inherits: TensorIteratorBase, tags: pointwise}, {device_guard: false, func: 'peel(Tensor(a)
      self, int dim=0) -> Tensor(a)', variants: 'function, method'}, {dispatch: {'CPU, CUDA': tile_peaks,
      'SparseCPU, SparseCUDA': tile_peaks_sparse}, func: 'tile_peaks(Tensor self, int[2] window=[2,2],
      str edge="wrap", bool keepdim=False) -> (Tensor values, Tensor indices)', tags: reduction}, {autogen: soften.out,
    dispatch: {CompositeExplicitAutograd: soften}, func: 'soften(Tensor self, Tensor? mask=None, float
      eps=1e-05) -> Tensor'}]
