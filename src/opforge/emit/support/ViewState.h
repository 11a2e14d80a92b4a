// Reads and replaces the symbolic sizes or the tensors among the arguments that a ViewFunc keeps.
#pragma once

#include <c10/util/Exception.h>

#include <initializer_list>
#include <optional>
#include <vector>

namespace opforge {
namespace autograd C10_HIDDEN {

// The values of one member: itself, its content if it has any, or its elements.
template <class T>
struct Run {
  Run(const T& one) : first(&one), count(1) {}
  Run(const std::optional<T>& maybe) : first(maybe ? &*maybe : nullptr), count(maybe.has_value()) {}
  Run(const std::vector<T>& many) : first(many.data()), count(many.size()) {}

  const T* first;
  size_t count;
};

template <class T>
C10_NOINLINE size_t count_in(std::initializer_list<Run<T>> members) {
  size_t count = 0;
  for (const Run<T>& member : members) {
    count += member.count;
  }
  return count;
}

template <class T>
C10_NOINLINE std::vector<T> gather(std::initializer_list<Run<T>> members) {
  std::vector<T> values;
  for (const Run<T>& member : members) {
    values.insert(values.end(), member.first, member.first + member.count);
  }
  return values;
}

// The members must not be const.
template <class T>
C10_NOINLINE void scatter(const std::vector<T>& values, std::initializer_list<Run<T>> members) {
  TORCH_INTERNAL_ASSERT(values.size() == count_in(members));
  const T* next = values.data();
  for (const Run<T>& member : members) {
    std::copy_n(next, member.count, const_cast<T*>(member.first));
    next += member.count;
  }
}

} // namespace autograd
} // namespace opforge

namespace ad = opforge::autograd;
