// [inline_headers]
#include <ATen/CompositeExplicitAutogradNonFunctionalFunctions_inl.h>
