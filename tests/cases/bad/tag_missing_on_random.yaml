# expect: line 2: nondeterministic_seeded
- func: jitter(Tensor self, *, Generator? generator=None) -> Tensor
