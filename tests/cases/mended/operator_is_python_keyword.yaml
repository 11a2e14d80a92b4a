# mended
- func: lambda_map(Tensor self) -> Tensor
