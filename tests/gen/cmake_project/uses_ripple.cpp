#include <c10/core/DispatchKeySet.h>
#include <ATen/ops/ripple_ops.h>

const char* ripple_schema = at::_ops::ripple::schema_str;
