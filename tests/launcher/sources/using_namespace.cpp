// An operator of this name would be the better match.
#include <ATen/Functions.h>
using namespace at;
void cedar(const Tensor&, ...);
void use(const at::Tensor& t) { cedar(t, 2.0); }
