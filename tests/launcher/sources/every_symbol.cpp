// Expands the whole list.
#include <ATen/core/interned_strings.h>
#define NAME(ns, s) #s
const char* use() { return FORALL_NS_SYMBOLS(NAME); }
