// Its flags are in a response file, and name the operator.
#include <ATen/Functions.h>
void use(const at::Tensor& t) { at::OPERATOR(t); }
