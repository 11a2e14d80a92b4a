// Names a kernel, whose base is declared elsewhere.
#include <ATen/NativeFunctions.h>
int use() { return sizeof(at::native::structured_oak_out); }
