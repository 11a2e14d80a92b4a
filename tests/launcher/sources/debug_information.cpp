// Compiled with -g.
#include <ATen/Functions.h>
void use(const at::Tensor& t) { t.hazel(); }
