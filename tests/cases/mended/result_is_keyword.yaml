# mended
- func: crest(Tensor self) -> (Tensor values, Tensor indices)
