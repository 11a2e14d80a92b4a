// The Python classes of the view metas. All share their methods, since pybind11's code for a method is
// what takes the compiler its time.
#pragma once

#include <ATen/FunctionalStorageImpl.h>
#include <torch/csrc/utils/pybind.h>

#include <memory>

namespace opforge::python {

using at::functionalization::ViewMeta;
// A view meta's state as a Python tuple, and a new one from such a tuple.
using Save = pybind11::object (*)(ViewMeta&);
using Restore = void* (*)(pybind11::handle);

C10_NOINLINE inline void add_view_meta_methods(pybind11::handle type, Save save, Restore restore) {
  namespace py = pybind11;
  for (const char* name : {"as_tuple", "__getstate__"}) {
    type.attr(name) = py::cpp_function([save](ViewMeta& meta) { return save(meta); }, py::name(name), py::is_method(type));
  }
  const auto construct = [restore](py::detail::value_and_holder& self, py::handle state) {
    try {
      self.value_ptr() = restore(state);
    } catch (const py::cast_error&) {
      throw py::reference_cast_error(); // pybind11 then reports that the arguments do not fit.
    }
  };
  for (const char* name : {"__init__", "__setstate__"}) {
    type.attr(name) =
        py::cpp_function(construct, py::name(name), py::is_method(type), py::detail::is_new_style_constructor());
  }
}

// Many classes have the same state, and share these two.
template <class State>
C10_NOINLINE pybind11::object state_to_python(const State& state) {
  return pybind11::cast(state);
}

template <class State>
C10_NOINLINE State state_from_python(pybind11::handle state) {
  return state.cast<State>();
}

template <class T>
void add_view_meta_class(pybind11::handle module) {
  add_view_meta_methods(
      pybind11::class_<T, std::shared_ptr<T>, ViewMeta>(module, T::name()),
      [](ViewMeta& meta) { return state_to_python(dynamic_cast<T&>(meta).to_serializable_tuple()); },
      [](pybind11::handle state) -> void* { return new T(state_from_python<typename T::SerializableTuple>(state)); });
}

} // namespace opforge::python
