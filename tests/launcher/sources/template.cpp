// Reaches its operator through an inline function and a template.
#include <helpers.h>
void use(const at::Tensor& t) { outer(t); }
