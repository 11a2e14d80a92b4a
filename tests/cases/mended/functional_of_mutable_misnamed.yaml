# mended
- func: track(Tensor self, Tensor(a!) total) -> Tensor
  dispatch:
    CPU: track

- func: track_functional(Tensor self, Tensor total) -> (Tensor, Tensor total_out)
  dispatch:
    CPU: track_pure

- func: track.out(Tensor self, Tensor(a!) total, *, Tensor(b!) out) -> Tensor(b!)
  dispatch:
    CPU: track_out
