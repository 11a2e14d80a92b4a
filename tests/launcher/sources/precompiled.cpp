// Its header is precompiled, and so is not in the dependency file.
#include <precompiled.h>
#include <ATen/core/interned_strings.h>
void use(const at::Tensor& t) { at::alder(t); }
