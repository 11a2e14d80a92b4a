# mended
- func: ripple(Tensor self) -> ()
