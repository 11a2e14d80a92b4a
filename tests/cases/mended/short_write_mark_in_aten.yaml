# mended
- func: mylib::quench(Tensor self, Tensor! state) -> ()
