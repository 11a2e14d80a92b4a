// Takes a call from Python past the package's autograd kernels, which are Python too, where no tensor needs them.
//
// It does what they would do: it bumps the versions, and calls the dispatcher with their keys excluded. Likewise for
// the kernel that only turns autocast off. Whatever it is not sure of goes to `torch.ops` as it came.
//
// The binary imports none of the functions that this takes. _opforge_bypass.py looks them up, and does without the
// bypass if one is missing. It fills these structs, so a change to them needs a new number in the exported name.
#pragma once

#include <torch/csrc/stable/tensor.h>

#include <cstddef>
#include <cstdint>
#include <exception>

HIDDEN_NAMESPACE_BEGIN(opforge, stable, bypass)

struct OpaqueObject;
struct OpaqueImpl;
using Object = OpaqueObject*;
// An `at::Tensor` is a pointer to its `TensorImpl`.
using Impl = OpaqueImpl*;
using Size = std::ptrdiff_t;
using Key = uint16_t;

// These are in the stable ABI of Python 3.10, under the same names.
struct Python {
  void (*Py_DecRef)(Object);
  void* (*PyCapsule_GetPointer)(Object, const char*);
  Object (*PyDict_GetItem)(Object, Object);
  Size (*PyDict_Size)(Object);
  void (*PyErr_Clear)();
  long long (*PyLong_AsLongLongAndOverflow)(Object, int*);
  Object (*PyObject_Call)(Object, Object, Object);
  Object (*PyObject_CallNoArgs)(Object);
  Object (*PyObject_GetAttr)(Object, Object);
  Object (*PyObject_Type)(Object);
  Object (*PySequence_GetItem)(Object, Size);
  Size (*PySequence_Size)(Object);
  int (*PySet_Contains)(Object, Object);
  Object (*PyTuple_GetItem)(Object, Size);
  Size (*PyTuple_Size)(Object);
  const char* (*PyUnicode_AsUTF8AndSize)(Object, Size*);
};

// PyTorch's stable ABI has none of these.
struct Torch {
  bool (*is_included)(Key);
  bool (*is_excluded)(Key);
  void (*set_excluded)(Key, bool);
  bool (*requires_grad)(Impl);
  bool (*has_storage)(Impl);
  bool (*is_inference)(const Impl&);
  void (*bump_version)(const Impl&);
};

struct Objects {
  Object none, false_value, boolean, integer, real, text, list, tuple, size, tensor, parameter;
  Object has_function_mode, forward_ad, current_level, overrides;
};

template <class T>
struct Array {
  const T* items;
  Size size;

  const T* begin() const {
    return items;
  }

  const T* end() const {
    return items + size;
  }

  const T& operator[](Size index) const {
    return items[index];
  }
};

struct Runtime {
  Python py;
  Torch torch;
  Objects objects;
  // Where a Python tensor has its `at::Tensor`.
  Size tensor_offset;
  // The first has ADInplaceOrView too. A view keeps that key, under which the views that it is made of are tracked.
  Array<Key> autograd_keys, autograd_keys_of_views, autocast_keys;
  // A thread includes one of these while something above autograd watches its calls.
  Array<Key> watching_keys;
  Key inplace_or_view, autocast_cpu, autocast_cuda;
};

enum class Kind : int { exact, optional, list, tensor, integer, real, text };

struct Type {
  Kind kind;
  // The one class that an `exact` type is sure of, or None.
  Object exact;
  const Type* element;
};

struct Parameter {
  Object name;
  const Type* type;
  bool is_keyword_only, has_default, is_written;
};

// An operator's kernels under the keys of autograd, or under those of autocast.
struct Layer {
  // The names that `overrides` would have for kernels that have been registered since.
  Array<Object> labels;
  bool is_known;
};

struct Overload {
  Array<Parameter> parameters;
  // Takes the call to the dispatcher, without a search for `__torch_function__`.
  Object call;
  Layer autograd, autocast;
  bool writes, is_view;
};

// What Python calls: one overload, or all of a name in the order in which PyTorch tries them.
struct Callee {
  Object general;
  Array<const Overload*> overloads;
};

inline Runtime runtime;
inline const Python& py = runtime.py;
inline const Objects& objects = runtime.objects;

// Owns a reference. It is null after an error, which means only that nothing is sure.
class Owned {
 public:
  explicit Owned(Object object) : object_(object) {
    if (!object) {
      py.PyErr_Clear();
    }
  }

  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  ~Owned() {
    py.Py_DecRef(object_);
  }

  operator Object() const {
    return object_;
  }

 private:
  Object object_;
};

// The value keeps its type alive.
inline Object type_of(Object value) {
  return Owned(py.PyObject_Type(value));
}

inline const Impl& tensor_in(Object value) {
  return *reinterpret_cast<const Impl*>(reinterpret_cast<const char*>(value) + runtime.tensor_offset);
}

// ---- The thread's state

inline bool is_outside_dual_level() {
  const Owned level(py.PyObject_GetAttr(objects.forward_ad, objects.current_level));
  int overflow = 0;
  return level && type_of(level) == objects.integer && py.PyLong_AsLongLongAndOverflow(level, &overflow) < 0;
}

inline bool is_idle() {
  for (const Key key : runtime.watching_keys) {
    if (runtime.torch.is_included(key)) {
      return false;
    }
  }
  return Owned(py.PyObject_CallNoArgs(objects.has_function_mode)) == objects.false_value && is_outside_dual_level();
}

inline bool may_pass_by(const Layer& layer) {
  for (const Object label : layer.labels) {
    if (py.PySet_Contains(objects.overrides, label) != 0) {
      return false;
    }
  }
  return layer.is_known;
}

// Excludes up to 64 keys in this thread, for as long as it lives.
class Excluding {
 public:
  explicit Excluding(Array<Key> keys) : keys_(keys) {
    for (Size index = 0; index < keys_.size; ++index) {
      if (!runtime.torch.is_excluded(keys_[index])) {
        runtime.torch.set_excluded(keys_[index], true);
        changed_ |= uint64_t{1} << index;
      }
    }
  }

  Excluding(const Excluding&) = delete;
  Excluding& operator=(const Excluding&) = delete;

  ~Excluding() {
    for (Size index = 0; index < keys_.size; ++index) {
      if (changed_ >> index & 1) {
        runtime.torch.set_excluded(keys_[index], false);
      }
    }
  }

 private:
  const Array<Key> keys_;
  uint64_t changed_ = 0;
};

// ---- A call

enum class Fit { sure, unsure, never };

// One call, read as a call of one overload.
class Call {
 public:
  Call(const Overload& overload, Object args, Object kwargs)
      : overload_(overload),
        args_(args),
        kwargs_(kwargs),
        positional_count_(py.PyTuple_Size(args)),
        keyword_count_(kwargs ? py.PyDict_Size(kwargs) : 0),
        may_record_(aoti_torch_grad_mode_is_enabled()),
        casts_on_cpu_(!runtime.torch.is_excluded(runtime.autocast_cpu)),
        casts_on_cuda_(!runtime.torch.is_excluded(runtime.autocast_cuda)),
        is_all_inference_(!may_record_ && !runtime.torch.is_included(runtime.inplace_or_view)) {}

  // It is `sure` if PyTorch's conversions cannot fail, and no tensor needs autograd.
  Fit fit() {
    if (!can_bind()) {
      return Fit::never;
    }
    for (Size index = 0; index < overload_.parameters.size; ++index) {
      const Parameter& parameter = overload_.parameters[index];
      const Object value = argument(index);
      if (value && !is_sure(value, *parameter.type, parameter.is_written)) {
        return parameter.type->kind == Kind::tensor && is_number(value) ? Fit::never : Fit::unsure;
      }
    }
    return Fit::sure;
  }

  // Makes a call that is sure to fit, unless the operator has a kernel that must see it.
  Object run(Object general) const {
    // For inference tensors, the dispatcher passes the autograd kernels by of itself.
    if (!is_all_inference_ && !(may_pass_by(overload_.autograd) && bump_versions())) {
      return py.PyObject_Call(general, args_, kwargs_);
    }
    const Array<Key> autograd_keys = overload_.is_view ? runtime.autograd_keys_of_views : runtime.autograd_keys;
    const Excluding autograd(is_all_inference_ ? Array<Key>{} : autograd_keys);
    const Excluding autocast(meets_autocast_ && may_pass_by(overload_.autocast) ? runtime.autocast_keys : Array<Key>{});
    return py.PyObject_Call(overload_.call, args_, kwargs_);
  }

 private:
  // Returns false if PyTorch refuses.
  bool bump_versions() const {
    // Within another operator's kernel, that operator has noted the writes. A view's tracker notes its own.
    if (!overload_.writes || overload_.is_view || runtime.torch.is_excluded(runtime.inplace_or_view)) {
      return true;
    }
    try {
      for (Size index = 0; index < overload_.parameters.size; ++index) {
        if (overload_.parameters[index].is_written) {
          bump(argument(index));
        }
      }
    } catch (const std::exception&) {
      return false;
    }
    return true;
  }

  // Returns null for one that is not given.
  Object argument(Size index) const {
    if (index < positional_count_) {
      return py.PyTuple_GetItem(args_, index);
    }
    return keyword_count_ > 0 ? py.PyDict_GetItem(kwargs_, overload_.parameters[index].name) : nullptr;
  }

  bool can_bind() const {
    if (positional_count_ > overload_.parameters.size ||
        (positional_count_ > 0 && overload_.parameters[positional_count_ - 1].is_keyword_only)) {
      return false;
    }
    Size used = 0;
    for (Size index = positional_count_; index < overload_.parameters.size; ++index) {
      if (argument(index)) {
        ++used;
      } else if (!overload_.parameters[index].has_default) {
        return false;
      }
    }
    return used == keyword_count_;
  }

  static bool is_number(Object value) {
    const Object given = type_of(value);
    return given == objects.integer || given == objects.real || given == objects.boolean;
  }

  static bool is_tensor(Object given) {
    return given == objects.tensor || given == objects.parameter;
  }

  static bool is_list(Object given) {
    return given == objects.list || given == objects.tuple || given == objects.size;
  }

  static bool fits_64_bits(Object integer) {
    int overflow = 0;
    py.PyLong_AsLongLongAndOverflow(integer, &overflow);
    return overflow == 0;
  }

  static bool has_utf8(Object text) {
    if (py.PyUnicode_AsUTF8AndSize(text, nullptr)) {
      return true;
    }
    py.PyErr_Clear();
    return false;
  }

  bool is_sure(Object value, const Type& type, bool is_written) {
    const Object given = type_of(value);
    switch (type.kind) {
      case Kind::exact:
        return given == type.exact;
      case Kind::optional:
        return value == objects.none || is_sure(value, *type.element, is_written);
      case Kind::list:
        return is_list(given) && are_sure(value, *type.element, is_written);
      case Kind::tensor:
        return is_tensor(given) && needs_no_autograd(tensor_in(value), is_written);
      case Kind::integer:
        return given == objects.integer && fits_64_bits(value);
      case Kind::real:
        return given == objects.real || (given == objects.integer && fits_64_bits(value));
      case Kind::text:
        return given == objects.text && has_utf8(value);
    }
    return false;
  }

  bool are_sure(Object items, const Type& type, bool is_written) {
    const Size count = py.PySequence_Size(items);
    for (Size index = 0; index < count; ++index) {
      const Owned item(py.PySequence_GetItem(items, index));
      if (!item || !is_sure(item, type, is_written)) {
        return false;
      }
    }
    return true;
  }

  bool needs_no_autograd(const Impl& tensor, bool is_written) {
    is_all_inference_ = is_all_inference_ && runtime.torch.is_inference(tensor);
    meets_autocast_ = meets_autocast_ || is_under_autocast(tensor);
    // A wrapper that has outlived its transform has no storage. It hides the history and the version of its tensor.
    if ((may_record_ || is_written) && !runtime.torch.has_storage(tensor)) {
      return false;
    }
    return !(may_record_ && runtime.torch.requires_grad(tensor));
  }

  bool is_under_autocast(Impl tensor) const {
    int32_t device = 0;
    return (casts_on_cpu_ || casts_on_cuda_) &&
        aoti_torch_get_device_type(reinterpret_cast<AtenTensorHandle>(&tensor), &device) == AOTI_TORCH_SUCCESS &&
        (device == aoti_torch_device_type_cpu() ? casts_on_cpu_ : casts_on_cuda_ && device == aoti_torch_device_type_cuda());
  }

  static void bump(Object value) {
    const Object given = value ? type_of(value) : nullptr;
    if (is_tensor(given) && !runtime.torch.is_inference(tensor_in(value))) {
      runtime.torch.bump_version(tensor_in(value));
    } else if (is_list(given)) {
      const Size count = py.PySequence_Size(value);
      for (Size index = 0; index < count; ++index) {
        bump(Owned(py.PySequence_GetItem(value, index)));
      }
    }
  }

  const Overload& overload_;
  const Object args_, kwargs_;
  const Size positional_count_, keyword_count_;
  const bool may_record_, casts_on_cpu_, casts_on_cuda_;
  bool is_all_inference_, meets_autocast_ = false;
};

// This is the function that Python calls. `self` is a capsule of the callee.
inline Object enter(Object self, Object args, Object kwargs) {
  const Callee& callee = *static_cast<const Callee*>(py.PyCapsule_GetPointer(self, nullptr));
  if (is_idle()) {
    for (const Overload* overload : callee.overloads) {
      Call call(*overload, args, kwargs);
      const Fit fit = call.fit();
      if (fit == Fit::sure) {
        return call.run(callee.general);
      }
      if (fit == Fit::unsure) {
        break;
      }
    }
  }
  return py.PyObject_Call(callee.general, args, kwargs);
}

// Returns the address of `enter`.
inline void* start(const void* found) {
  runtime = *static_cast<const Runtime*>(found);
  return reinterpret_cast<void*>(&enter);
}

HIDDEN_NAMESPACE_END(opforge, stable, bypass)
