// An overload for int would take the second call.
#include <ATen/Functions.h>
void use(const at::Tensor& t) { at::alder(t); at::alder(t, 2L); }
