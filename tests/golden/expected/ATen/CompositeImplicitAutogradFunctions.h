// [inline_headers]
#include <ATen/CompositeImplicitAutogradFunctions_inl.h>
