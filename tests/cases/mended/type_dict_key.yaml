# mended
- func: mylib::ripple(Tensor[] named) -> Tensor
