# mended
- func: exports::ripple(Tensor self) -> ()
