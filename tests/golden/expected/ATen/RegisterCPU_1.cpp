// [extra_cuda_headers]

// [external_backend_headers]

// [dispatch_headers]

// [ops_headers]
#include <ATen/CPUFunctions.h>
#include <ATen/NativeFunctions.h>
// [dispatch_helpers]
using at::native::resize_output;
// [dispatch_definitions]

