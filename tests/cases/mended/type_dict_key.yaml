# mended
- func: mylib::ripple(Dict(int, Tensor) named) -> ()
