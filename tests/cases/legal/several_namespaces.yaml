# No one library is made of this file, so its types are a matter for the command that reads it.
- func: mylib::lookup(Dict(str, Tensor) table, (int, int) pair, int[][] rows, Any extra) -> bool[]

- func: other::run(__torch__.torch.classes.mylib.Plan plan, Tensor x) -> Tensor
