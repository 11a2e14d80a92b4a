// Calls a function that follows the declarations, and holds its own line.
#include <ATen/RedispatchFunctions.h>
int use(bool condition) { return checked(condition); }
