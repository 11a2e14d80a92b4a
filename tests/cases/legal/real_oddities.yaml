- func: spin(Tensor self, int[1] dim=[-2,-1], int[2] stride=[], float[2] scale=1.0) -> Tensor

- func: spread(Tensor self, float from=0, float to=1) -> Tensor
  dispatch: {}

- func: pack.out(Tensor self, Tensor(a!) out) -> Tensor

- func: note(Tensor(a!) self, Stream stream) -> ()

- func: operand(Tensor self, int on=1, int no=0, int null=0) -> Tensor
  cpp_no_default_args: [on]
