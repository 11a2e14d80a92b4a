# mended
- func: jitter(Tensor self, *, Generator? generator=None) -> Tensor
  tags: nondeterministic_seeded
