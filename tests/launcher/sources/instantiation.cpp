// The order of these destructors in the object follows their first use in any header.
#include <ATen/Functions.h>
std::vector<at::Tensor> many();
std::tuple<at::Tensor, at::Tensor> two();
void use() { many(); two(); }
