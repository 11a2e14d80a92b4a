// The name is made of three pieces, one of them in another macro.
#include <ATen/Functions.h>
#define TAIL od
void use(const at::Tensor& t) { at::JOIN(JOIN(dog, wo), TAIL)(t); }
