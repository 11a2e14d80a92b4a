# expect: line 2: co_await
- func: co.await(Tensor self) -> Tensor
