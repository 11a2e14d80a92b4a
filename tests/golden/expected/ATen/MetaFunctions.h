// [inline_headers]
#include <ATen/MetaFunctions_inl.h>
