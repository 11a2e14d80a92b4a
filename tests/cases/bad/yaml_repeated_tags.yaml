# expect: line 4: tags
- func: jitter(Tensor self, *, Generator? generator=None) -> Tensor
  tags: core
  tags: nondeterministic_seeded
