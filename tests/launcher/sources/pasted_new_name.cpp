// Both the declaration and the call are pasted.
#include <ATen/Functions.h>
void JOIN(ce, dar)(const at::Tensor&, ...);
void use(const at::Tensor& t) { JOIN(ced, ar)(t, 2.0); }
