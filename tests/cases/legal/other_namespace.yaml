# None of ATen's conventions binds these.
- func: mylib::scale_(Tensor x, Tensor! out, Tensor!? extra=None) -> ()

- func: mylib::rand_like(Tensor(input!) x, Tensor(grad_out!)[] grads) -> Tensor(input!)

- func: mylib::write_out(Tensor($0! -> ) x, *, Tensor(a!) out, int last=0) -> ()

- func: mylib::lookup(str[] table, int[][] rows) -> bool[]

- func: mylib::run(Tensor(a|b) x) -> Tensor(a)

- func: mylib::peel(Tensor(a) x) -> Tensor(a)

- func: mylib::peel_copy(Tensor x) -> Tensor
