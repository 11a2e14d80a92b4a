// Asks whether a method exists.
#include <ATen/Functions.h>
template <class T> auto has(const T& t, int) -> decltype(t.juniper(), 1) { return 1; }
template <class T> int has(const T&, long) { return 0; }
int use(const at::Tensor& t) { return has(t, 0); }
