// [inline_headers]
#include <ATen/CUDAFunctions_inl.h>
