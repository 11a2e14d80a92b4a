// Uses a macro that takes its line, and whose definition follows the list of operators.
#include <ATen/Operators.h>
int use() { return REQUIRE_CALL(acacia); }
