# expected/ holds what each target writes for these, in templates that have only their placeholders.
- func: glaze(Tensor self, int[2] window, Tensor? mask=None) -> Tensor
  variants: function, method
  structured_delegate: glaze.out

- func: glaze_(Tensor(a!) self, int[2] window, Tensor? mask=None) -> Tensor(a!)
  variants: method
  structured_delegate: glaze.out

- func: glaze.out(Tensor self, int[2] window, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  precomputed:
  - window -> int height, int width
  dispatch:
    CPU: glaze_out_cpu
    CUDA: glaze_out_cuda

- func: blend(Tensor self, Tensor other, Scalar weight=1) -> Tensor
  device_check: NoCheck
  structured_delegate: blend.out

- func: blend.out(Tensor self, Tensor other, Scalar weight=1, *, Tensor(a!) out) -> Tensor(a!)
  device_check: NoCheck
  structured: True
  structured_inherits: TensorIteratorBase
  ufunc_inner_loop:
    Generic: blend (Float)
    ScalarOnly: blend (Bool)

- func: nudge_(Tensor(a!) self, Tensor[] others) -> Tensor(a!)
  dispatch:
    CPU, CUDA: nudge_
  autogen: nudge, nudge.out

- func: ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CPU, CUDA: ramp

- func: peel(Tensor(a) self, int dim=0) -> Tensor(a)
  device_check: NoCheck
  device_guard: False
  dispatch:
    CPU, CUDA: peel

- func: peel_copy(Tensor self, int dim=0) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: peel_copy
  tags: view_copy

- func: crest(Tensor self, str edge="wrap") -> (Tensor values, Tensor indices)
