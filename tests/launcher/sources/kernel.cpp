// Calls a kernel, and reads a schema.
#include <ATen/NativeFunctions.h>
#include <ATen/Operators.h>
const char* use(const at::Tensor& t) { at::native::alder_cpu(t); return at::_ops::birch::schema_str; }
