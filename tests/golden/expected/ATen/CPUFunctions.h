// [inline_headers]
#include <ATen/CPUFunctions_inl.h>
