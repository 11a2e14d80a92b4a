// [inline_headers]
#include <ATen/CompositeImplicitAutogradNestedTensorFunctions_inl.h>
