# mended
- func: ripple(Tensor self, MemoryFormat memory_format=contiguous_format) -> Tensor
