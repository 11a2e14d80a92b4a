# mended
- func: mylib::ripple(Tensor self, int[][] pairs) -> Tensor
