// torch.use_deterministic_algorithms(True, warn_only=True), without seconds of headers.
#include <caml/mlvalues.h>

namespace at {
struct Context {
  void setDeterministicAlgorithms(bool enabled, bool warn_only);
};
Context& globalContext();
} // namespace at

extern "C" value be_deterministic(value unit) {
  at::globalContext().setDeterministicAlgorithms(true, true);
  return unit;
}
