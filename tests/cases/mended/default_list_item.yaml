# mended
- func: ripple(Tensor self, int[] dims=[0,1]) -> Tensor
