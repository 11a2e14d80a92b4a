// The macro that holds a piece has a pasted name itself.
#include <ATen/Functions.h>
#define CALL_ONE(head) at::head##m
#define CALL(which, head) CALL_##which(head)
void use(const at::Tensor& t) { CALL(ONE, el)(t); }
