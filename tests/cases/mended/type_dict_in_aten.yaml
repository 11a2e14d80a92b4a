# mended
- func: mylib::ripple(Dict(str, Tensor) named) -> ()
