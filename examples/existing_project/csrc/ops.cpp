#include <ATen/core/Tensor.h>
#include <torch/library.h>

using at::Tensor;

Tensor invert_cpu(const Tensor& image) {
  return image.new_ones(image.sizes()).sub(image);
}

Tensor difference_cpu(const Tensor& image, const Tensor& background) {
  return image.sub(background);
}

void store_cpu(Tensor& cache, const Tensor& image, int64_t slot) {
  cache.select(0, slot).copy_(image);
}

TORCH_LIBRARY(imaging, m) {
  m.def("invert(Tensor image) -> Tensor");
  m.impl("invert", c10::kCPU, &invert_cpu);
  m.def("difference(Tensor image, Tensor background) -> Tensor");
  m.impl("difference", c10::kCPU, &difference_cpu);
}

TORCH_LIBRARY(imaging_cache, m) {
  m.def("store(Tensor! cache, Tensor image, int slot) -> ()");
  m.impl("store", c10::kCPU, &store_cpu);
}
