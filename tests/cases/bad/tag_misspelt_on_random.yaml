# expect: line 3: nondeterministic_seed
- func: jitter(Tensor self, *, Generator? generator=None) -> Tensor
  tags: nondeterministic_seed
