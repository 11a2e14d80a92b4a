// The macro that pastes is an argument, ahead of the pieces.
#include <ATen/Functions.h>
#define APPLY(macro, a, b) macro(a, b)
void use(const at::Tensor& t) { at::APPLY(JOIN, fi, r)(t); }
