# mended
- func: switch_axes(Tensor self) -> Tensor
