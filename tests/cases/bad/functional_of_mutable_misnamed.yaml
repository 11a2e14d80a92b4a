# expect: line 6: _functional
- func: track(Tensor self, Tensor(a!) total) -> Tensor
  dispatch:
    CPU: track

- func: track.pure(Tensor self, Tensor total) -> (Tensor, Tensor total_out)
  dispatch:
    CPU: track_pure

- func: track.out(Tensor self, Tensor(a!) total, *, Tensor(b!) out) -> Tensor(b!)
  dispatch:
    CPU: track_out
