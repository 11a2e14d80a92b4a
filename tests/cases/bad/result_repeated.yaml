# expect: line 2: values
- func: crest(Tensor self) -> (Tensor values, Tensor values)
