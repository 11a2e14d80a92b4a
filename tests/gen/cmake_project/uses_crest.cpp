#include <c10/core/DispatchKeySet.h>
#include <ATen/ops/crest_ops.h>

const char* crest_schema = at::_ops::crest::schema_str;
