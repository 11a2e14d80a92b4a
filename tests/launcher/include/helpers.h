#pragma once
#include <ATen/Functions.h>

template <class T>
T inner(const T& tensor) { return tensor.ginkgo(); }
inline at::Tensor outer(const at::Tensor& tensor) { return inner(tensor); }
