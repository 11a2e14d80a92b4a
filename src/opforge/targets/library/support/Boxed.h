// Reading a boxed call: its tensors, and which of them its schema says are written or viewed.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>

#include <optional>
#include <utility>
#include <vector>

namespace opforge::library {

template <class Visit>
void each_tensor(const c10::IValue& value, Visit&& visit) {
  if (value.isTensor()) {
    if (value.toTensor().defined()) {
      visit(value.toTensor());
    }
  } else if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) {
      each_tensor(item, visit);
    }
  }
}

template <class Change>
void change_tensors(c10::IValue& value, Change&& change) {
  if (value.isTensor()) {
    if (value.toTensor().defined()) {
      value = change(value.toTensor());
    }
  } else if (value.isList()) {
    const c10::impl::GenericList list = value.toList();
    for (size_t index = 0; index < list.size(); ++index) {
      c10::IValue item = list.get(index);
      change_tensors(item, change);
      list.set(index, std::move(item));
    }
  }
}

// Whether a result, or an item of it, is in one of an argument's alias sets.
inline bool shares_set(const c10::AliasInfo& result, const c10::AliasInfo& argument) {
  for (const c10::Symbol set : result.beforeSets()) {
    if (argument.beforeSets().count(set) != 0) {
      return true;
    }
  }
  return !result.containedTypes().empty() && shares_set(result.containedTypes().front(), argument);
}

inline std::optional<size_t> aliased_argument(const c10::FunctionSchema& schema, const c10::Argument& result) {
  for (size_t index = 0; result.alias_info() != nullptr && index < schema.arguments().size(); ++index) {
    const c10::AliasInfo* alias = schema.arguments()[index].alias_info();
    if (alias != nullptr && shares_set(*result.alias_info(), *alias)) {
      return index;
    }
  }
  return std::nullopt;
}

struct Aliasing {
  struct View {
    size_t result;
    size_t base;
  };

  explicit Aliasing(const c10::FunctionSchema& schema)
      : arity(schema.arguments().size()), result_count(schema.returns().size()) {
    for (size_t index = 0; index < arity; ++index) {
      const c10::AliasInfo* alias = schema.arguments()[index].alias_info();
      if (alias != nullptr && alias->isWrite()) {
        written.push_back(index);
      }
    }
    for (size_t index = 0; index < result_count; ++index) {
      const c10::Argument& result = schema.returns()[index];
      if (const auto base = aliased_argument(schema, result); base && !result.alias_info()->isWrite()) {
        views.push_back({index, *base});
      }
    }
  }

  size_t arity;
  size_t result_count;
  std::vector<size_t> written;
  std::vector<View> views;
};

} // namespace opforge::library
