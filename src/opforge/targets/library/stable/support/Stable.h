// What stands between PyTorch's C interface and a stable library's kernels.
//
// A call is an array of 64-bit slots. The kernel owns what the arguments' slots point to, and leaves
// its results in the first slots.
#pragma once

#include <torch/csrc/stable/accelerator.h>
#include <torch/csrc/stable/tensor.h>

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#ifdef _WIN32
#define OPFORGE_EXPORT extern "C" __declspec(dllexport)
#else
#define OPFORGE_EXPORT extern "C" __attribute__((visibility("default")))
#endif

HIDDEN_NAMESPACE_BEGIN(opforge, stable)

// ---- Arguments and results

template <class T>
struct Slot {
  static T take(StableIValue slot) {
    return torch::stable::detail::to<T>(slot);
  }
};

// PyTorch's own conversion leaks a copy of each string, so containers come here for their items too.
template <>
struct Slot<std::string> {
  static std::string take(StableIValue slot) {
    const auto handle = Slot<StringHandle>::take(slot);
    const char* characters = nullptr;
    size_t length = 0;
    TORCH_ERROR_CODE_CHECK(torch_string_c_str(handle, &characters));
    TORCH_ERROR_CODE_CHECK(torch_string_length(handle, &length));
    std::string text(characters, length);
    TORCH_ERROR_CODE_CHECK(torch_delete_string(handle));
    return text;
  }
};

template <class T>
struct Slot<std::optional<T>> {
  static std::optional<T> take(StableIValue slot) {
    const auto inner = torch::stable::detail::to<std::optional<StableIValue>>(slot);
    return inner ? std::optional<T>(Slot<T>::take(*inner)) : std::nullopt;
  }
};

template <class T>
struct Slot<std::vector<T>> {
  static std::vector<T> take(StableIValue slot) {
    const auto list = Slot<StableListHandle>::take(slot);
    size_t size = 0;
    TORCH_ERROR_CODE_CHECK(torch_list_size(list, &size));
    std::vector<T> items;
    items.reserve(size);
    for (size_t index = 0; index < size; ++index) {
      StableIValue item = 0;
      TORCH_ERROR_CODE_CHECK(torch_list_get_item(list, index, &item));
      items.push_back(Slot<T>::take(item));
    }
    TORCH_ERROR_CODE_CHECK(torch_delete_list(list));
    return items;
  }
};

// One copy serves all operators, which keeps a large library quick to compile.
template <class T>
C10_NOINLINE T take(StableIValue slot) {
  return Slot<T>::take(slot);
}

template <class T>
StableIValue slot_of(const T& value) {
  return torch::stable::detail::from(value);
}

template <class T>
StableIValue slot_of(const std::vector<T>& items) {
  StableListHandle list = nullptr;
  TORCH_ERROR_CODE_CHECK(torch_new_list_reserve_size(items.size(), &list));
  for (const T& item : items) {
    TORCH_ERROR_CODE_CHECK(torch_list_push_back(list, slot_of(item)));
  }
  return slot_of(list);
}

template <class T>
StableIValue slot_of(const std::optional<std::vector<T>>& items) {
  return slot_of(items ? std::optional<StableIValue>(slot_of(*items)) : std::nullopt);
}

template <class T>
C10_NOINLINE void give(StableIValue* slots, const T& result) {
  *slots = slot_of(result);
}

template <class... T>
void give(StableIValue* slots, const std::tuple<T...>& results) {
  std::apply([&](const T&... result) { (give(slots++, result), ...); }, results);
}

// ---- Devices

struct Place {
  int32_t type;
  int32_t index;
};

template <class Visit>
void each_place(const torch::stable::Tensor& tensor, Visit&& visit) {
  if (tensor.defined()) {
    Place place{};
    TORCH_ERROR_CODE_CHECK(aoti_torch_get_device_type(tensor.get(), &place.type));
    TORCH_ERROR_CODE_CHECK(aoti_torch_get_device_index(tensor.get(), &place.index));
    visit(place);
  }
}

template <class Visit>
void each_place(const torch::stable::Device& device, Visit&& visit) {
  visit(Place{torch::stable::detail::to<int32_t>(slot_of(device.type())), device.index()});
}

template <class T, class Visit>
void each_place(const std::vector<T>& items, Visit&& visit);

template <class T, class Visit>
void each_place(const std::optional<T>& value, Visit&& visit) {
  if (value) {
    each_place(*value, visit);
  }
}

template <class T, class Visit>
void each_place(const std::vector<T>& items, Visit&& visit) {
  for (const T& item : items) {
    each_place(item, visit);
  }
}

// Checks that an operator's tensors are on one device.
class CommonDevice {
 public:
  explicit CommonDevice(const char* op) : op_(op) {}

  template <class T>
  C10_NOINLINE void check(const T& tensors, const char* name) {
    each_place(tensors, [&](Place place) {
      if (first_name_ == nullptr) {
        first_ = place;
        first_name_ = name;
      } else if (place.type != first_.type || place.index != first_.index) {
        refuse(place, name);
      }
    });
  }

 private:
  static std::string spell(Place place) {
    std::string name = "device type " + std::to_string(place.type);
    for (const auto& [type, known] : {
             std::pair{aoti_torch_device_type_cpu(), "cpu"},
             std::pair{aoti_torch_device_type_cuda(), "cuda"},
             std::pair{aoti_torch_device_type_xpu(), "xpu"},
             std::pair{aoti_torch_device_type_mps(), "mps"},
             std::pair{aoti_torch_device_type_meta(), "meta"},
             std::pair{aoti_torch_device_type_privateuse1(), "privateuseone"},
         }) {
      name = type == place.type ? known : name;
    }
    return place.index < 0 ? name : name + ":" + std::to_string(place.index);
  }

  [[noreturn]] C10_NOINLINE void refuse(Place place, const char* name) const {
    throw std::runtime_error(
        std::string("Expected all tensors to be on the same device, but ") + op_ + " got '" + first_name_ +
        "' on " + spell(first_) + " and '" + name + "' on " + spell(place));
  }

  const char* op_;
  const char* first_name_ = nullptr;
  Place first_{};
};

// Makes an argument's device the current one. PyTorch's guard is for accelerators, and throws without one.
class DeviceGuard {
 public:
  template <class T>
  C10_NOINLINE explicit DeviceGuard(const T& argument) {
    each_place(argument, [&](Place place) {
      if (!guard_ && place.index >= 0 && is_accelerator(place.type)) {
        guard_.emplace(place.index);
      }
    });
  }

 private:
  // PyTorch's guard takes an index alone, and would apply that of an XLA device to CUDA.
  static bool is_accelerator(int32_t type) {
    return type == aoti_torch_device_type_cuda() || type == aoti_torch_device_type_xpu() ||
        type == aoti_torch_device_type_privateuse1();
  }

  std::optional<torch::stable::accelerator::DeviceGuard> guard_;
};

// ---- Registration

struct Kernel {
  const char* name;
  void (*call)(StableIValue*, uint64_t, uint64_t);
};

// What it registers stays until it is destroyed.
class Library {
 public:
  Library(const char* space, const char* key, std::initializer_list<Kernel> kernels) {
    TORCH_ERROR_CODE_CHECK(aoti_torch_library_init_impl(space, key, __FILE__, __LINE__, &handle_));
    for (const Kernel& kernel : kernels) {
      TORCH_ERROR_CODE_CHECK(torch_library_impl(handle_, kernel.name, kernel.call, TORCH_ABI_VERSION));
    }
  }

  Library(const char* space, std::initializer_list<const char*> schemas) {
    TORCH_ERROR_CODE_CHECK(aoti_torch_library_init_fragment(space, __FILE__, __LINE__, &handle_));
    for (const char* schema : schemas) {
      TORCH_ERROR_CODE_CHECK(aoti_torch_library_def(handle_, schema));
    }
  }

  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  ~Library() {
    aoti_torch_delete_library_object(handle_);
  }

 private:
  TorchLibraryHandle handle_ = nullptr;
};

HIDDEN_NAMESPACE_END(opforge, stable)
