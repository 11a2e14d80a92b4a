# mended
- func: 'ripple(Tensor self, str label="a: b") -> Tensor'
