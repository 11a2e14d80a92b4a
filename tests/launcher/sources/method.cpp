// Sees no function.
#include <ATen/core/TensorBody.h>
void use(const at::Tensor& t) { t.birch(); t.birch(2L); }
