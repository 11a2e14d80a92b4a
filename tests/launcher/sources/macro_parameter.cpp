// No header compiles once an argument has this name.
#define level 3
#include <ATen/Functions.h>
int use() { return 0; }
