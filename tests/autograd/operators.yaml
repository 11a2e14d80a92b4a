# Invented operators. Each group reaches other rules of autograd.

- func: zr_scale.Tensor(Tensor self, Tensor factor, *, Scalar bias=0) -> Tensor
  variants: function, method
  dispatch:
    CPU: zr_scale

- func: zr_scale_.Tensor(Tensor(a!) self, Tensor factor, *, Scalar bias=0) -> Tensor(a!)
  variants: method
  dispatch:
    CPU: zr_scale_

- func: zr_scale.out(Tensor self, Tensor factor, *, Scalar bias=0, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: zr_scale_out

- func: _foreach_zr_scale.List(Tensor[] self, Tensor[] factors, *, Scalar bias=0) -> Tensor[]
  device_check: NoCheck
  dispatch:
    CPU: foreach_zr_scale

- func: _foreach_zr_scale_.List(Tensor(a!)[] self, Tensor[] factors, *, Scalar bias=0) -> ()
  device_check: NoCheck
  dispatch:
    CPU: foreach_zr_scale_
  autogen: _foreach_zr_scale.List_out

- func: zr_tint(Tensor self, Scalar hue) -> Tensor
  variants: function, method
  dispatch:
    CPU: zr_tint

- func: zr_tint_(Tensor(a!) self, Scalar hue) -> Tensor(a!)
  variants: method
  dispatch:
    CPU: zr_tint_
  autogen: zr_tint.out

- func: _foreach_zr_tint.ScalarList(Tensor[] self, Scalar[] hues) -> Tensor[]
  device_check: NoCheck
  dispatch:
    CPU: foreach_zr_tint

- func: _foreach_zr_tint_.ScalarList(Tensor(a!)[] self, Scalar[] hues) -> ()
  device_check: NoCheck
  dispatch:
    CPU: foreach_zr_tint_
  autogen: _foreach_zr_tint.ScalarList_out

- func: zr_wipe_(Tensor(a!) self, float level=1) -> Tensor(a!)
  variants: method
  dispatch:
    CPU: zr_wipe_
  autogen: zr_wipe, zr_wipe.out

- func: zr_gather(Tensor[] parts, Tensor?[] guides, Tensor? weight, int dim, str? mode, float[]? steps, SymInt[]? shape) -> (Tensor joined, Tensor spare, Tensor order)
  dispatch:
    CPU: zr_gather_symint

- func: zr_window(Tensor(a) self, SymInt[] size, SymInt? offset=None) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: zr_window_symint

- func: zr_window_copy(Tensor self, SymInt[] size, SymInt? offset=None) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: zr_window_copy_symint
  tags: view_copy
  autogen: zr_window_copy.out

- func: zr_rank(Tensor self) -> Tensor
  dispatch:
    CPU: zr_rank

- func: zr_unknown(Tensor self) -> Tensor
  dispatch:
    CPU: zr_unknown
