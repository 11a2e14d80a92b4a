# expect: line 2: preserve_format
- func: ripple(Tensor self, MemoryFormat memory_format=preserve_format) -> Tensor
