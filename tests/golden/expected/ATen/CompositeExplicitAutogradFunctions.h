// [inline_headers]
#include <ATen/CompositeExplicitAutogradFunctions_inl.h>
