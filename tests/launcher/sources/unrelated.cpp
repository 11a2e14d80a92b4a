// Names no operator, outside a comment (alder) and a string.
#include <ATen/Functions.h>
#include <ATen/NativeFunctions.h>
const char* use() { return "birch"; }
