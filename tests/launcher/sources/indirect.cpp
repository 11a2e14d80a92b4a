// Reaches its operator through a template's own function.
#include <ATen/NativeFunctions.h>
void use(const at::Tensor& t) { at::shade(t); }
