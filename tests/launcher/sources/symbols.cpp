// Uses the numbers of a few symbols.
#include <ATen/core/interned_strings.h>
unsigned use() { return c10::aten::elm.value * 3 + c10::onnx::Middle.value * 5 + c10::attr::Last.value; }
