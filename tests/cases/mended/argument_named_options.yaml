# mended
- func: ripple(Tensor self, int flags, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
