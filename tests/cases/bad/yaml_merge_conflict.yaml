# expect: line 2: conflict
<<<<<<< HEAD
- func: ripple(Tensor self) -> Tensor
=======
- func: ripple(Tensor self, int dim) -> Tensor
>>>>>>> topic
