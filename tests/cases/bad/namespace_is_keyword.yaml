# expect: line 2: export
- func: export::ripple(Tensor self) -> ()
