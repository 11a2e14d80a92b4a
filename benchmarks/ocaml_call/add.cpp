// Prints the CPU nanoseconds of one small add, for each batch.
#include <ATen/core/Tensor.h>
#include <ATen/ops/add.h>
#include <ATen/ops/tensor.h>

#include <cstdio>
#include <ctime>
#include <string>

int main(int, char** argv) {
  const int calls = std::stoi(argv[1]), batches = std::stoi(argv[2]);
  const at::Tensor a = at::tensor({1.f, 2.f, 3.f, 4.f}), b = at::tensor({4.f, 3.f, 2.f, 1.f});
  for (int batch = 0; batch < batches; ++batch) {
    const std::clock_t start = std::clock();
    for (int call = 0; call < calls; ++call) {
      at::add(a, b);
    }
    std::printf("%f\n", 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / calls);
  }
}
