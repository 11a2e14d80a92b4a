// The one call stands between things that look like the ends of comments and literals, and is split.
#include <ATen/Functions.h>
void use(const at::Tensor& t) {
  R"x(" /*)x"; '"'; 1'000; at::gin\
kgo(t); 1'000; '"'; "*/";
}
