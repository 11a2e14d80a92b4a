// One translation unit, as each part alone would spend seconds on the same PyTorch headers.
#include "runtime/autograd.cpp"
#include "runtime/boundary.cpp"
#include "runtime/devices.cpp"
#include "runtime/optimizers.cpp"
#include "runtime/printing.cpp"
#include "runtime/safetensors.cpp"
#include "runtime/script.cpp"
#include "runtime/tensors.cpp"
