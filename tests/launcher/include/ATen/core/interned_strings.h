// The launcher knows the two expansions by their tokens, so they are as PyTorch has them.
#pragma once
#include <ATen/core/aten_interned_strings.h>

namespace c10 {
using unique_t = unsigned;
struct Symbol {
  explicit constexpr Symbol(unique_t number) : value(number) {}
  unique_t value;
};

#define FORALL_NS_SYMBOLS(_) \
  _(prim, First) FORALL_ATEN_BASE_SYMBOLS(_) _(onnx, Middle) FORALL_ATTR_BASE_SYMBOLS(_) _(attr, Last)

enum class _keys : unique_t {
#define DEFINE_KEY(ns, s) ns##_##s,
  FORALL_NS_SYMBOLS(DEFINE_KEY)
#undef DEFINE_KEY
  num_symbols
};

#define DEFINE_SYMBOL(ns, s) namespace ns { constexpr Symbol s(static_cast<unique_t>(_keys::ns##_##s)); }
FORALL_NS_SYMBOLS(DEFINE_SYMBOL)
#undef DEFINE_SYMBOL
} // namespace c10
