// A safetensors file is the header's length in 8 bytes, a JSON header, then the tensors' bytes.
#include <ATen/ATen.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <numeric>
#include <random>
#include <unordered_map>
#include <unordered_set>

#include "common.h"
#include "json.h"

using namespace opforge;

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

namespace safetensors {

// The format's own limit.
constexpr uint64_t kLongestHeader = 100'000'000;
constexpr std::string_view kMetadata = "__metadata__";

constexpr std::pair<std::string_view, at::ScalarType> kDtypes[] = {
    {"BOOL", at::kBool},
    {"U8", at::kByte}, {"U16", at::kUInt16}, {"U32", at::kUInt32}, {"U64", at::kUInt64},
    {"I8", at::kChar}, {"I16", at::kShort}, {"I32", at::kInt}, {"I64", at::kLong},
    {"F16", at::kHalf}, {"BF16", at::kBFloat16}, {"F32", at::kFloat}, {"F64", at::kDouble},
    {"F8_E4M3", at::kFloat8_e4m3fn}, {"F8_E4M3FNUZ", at::kFloat8_e4m3fnuz},
    {"F8_E5M2", at::kFloat8_e5m2}, {"F8_E5M2FNUZ", at::kFloat8_e5m2fnuz},
    {"C64", at::kComplexFloat},
};

static at::ScalarType dtype_named(std::string_view word) {
  for (const auto& [name, dtype] : kDtypes) {
    if (name == word) {
      return dtype;
    }
  }
  TORCH_CHECK(false, "the dtype '", word, "' is not supported");
}

static std::string_view name_of(at::ScalarType type) {
  for (const auto& [name, dtype] : kDtypes) {
    if (dtype == type) {
      return name;
    }
  }
  TORCH_CHECK(false, "safetensors has no dtype for ", type);
}

struct Entry {
  std::string name;
  at::ScalarType dtype = at::ScalarType::Undefined;
  std::vector<int64_t> shape;
  uint64_t begin = 0;
  uint64_t end = 0;
};

static Entry read_entry(json::Reader& reader, const std::string& name) {
  std::optional<at::ScalarType> dtype;
  std::optional<std::vector<int64_t>> shape;
  std::vector<int64_t> offsets;
  reader.object([&](const std::string& key) {
    if (key == "dtype") {
      dtype = dtype_named(reader.string());
    } else if (key == "shape") {
      shape = reader.counts();
    } else {
      TORCH_CHECK(key == "data_offsets", "'", name, "' has the unknown field '", key, "'");
      offsets = reader.counts();
    }
  });
  TORCH_CHECK(dtype && shape && offsets.size() == 2, "'", name, "' lacks its dtype, shape or two offsets");
  TORCH_CHECK(offsets[0] <= offsets[1] && byte_count(*shape, *dtype) == static_cast<uint64_t>(offsets[1] - offsets[0]),
              "the offsets of '", name, "' do not fit its shape");
  return {name, *dtype, *shape, static_cast<uint64_t>(offsets[0]), static_cast<uint64_t>(offsets[1])};
}

// In the order of their data, which must fill `data_size` bytes exactly.
static std::vector<Entry> read_entries(std::string_view header, uint64_t data_size) {
  std::vector<Entry> entries;
  json::Reader reader(header);
  reader.object([&](const std::string& name) {
    if (name != kMetadata) {
      entries.push_back(read_entry(reader, name));
    } else if (!reader.accept("null")) {
      reader.object([&](const std::string&) { reader.string(); });
    }
  });
  reader.finish();
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return std::tie(a.begin, a.end) < std::tie(b.begin, b.end); });
  uint64_t covered = 0;
  for (const Entry& entry : entries) {
    TORCH_CHECK(entry.begin == covered, "the data of '", entry.name, "' overlaps other data or leaves a gap");
    covered = entry.end;
  }
  TORCH_CHECK(covered == data_size, "the header describes ", covered, " bytes of data, but there are ", data_size);
  return entries;
}

static void check_counts(at::ArrayRef<std::string_view> names, at::ArrayRef<Defined> tensors) {
  TORCH_CHECK(names.size() == tensors.size(), "there are ", names.size(), " names for ", tensors.size(), " tensors");
}

static std::string make_header(at::ArrayRef<std::string_view> names, at::ArrayRef<Defined> tensors,
                               const std::vector<size_t>& order) {
  // Some Python libraries refuse a file that does not say whose tensors it holds.
  std::string header = "{" + json::quote(kMetadata) + R"(:{"format":"pt"})";
  std::unordered_set<std::string_view> seen;
  uint64_t offset = 0;
  for (size_t index : order) {
    const std::string_view name = names[index];
    const at::Tensor& tensor = tensors[index];
    TORCH_CHECK(json::is_utf8(name), "the name of tensor ", index, " is not UTF-8");
    TORCH_CHECK(name != kMetadata, "the name '", name, "' is reserved");
    TORCH_CHECK(seen.insert(name).second, "the name '", name, "' is given twice");
    TORCH_CHECK(tensor.layout() == at::kStrided, "'", name, "' is not dense");
    header += c10::str(",", json::quote(name), R"(:{"dtype":")", name_of(tensor.scalar_type()), R"(","shape":)",
                       tensor.sizes(), R"(,"data_offsets":[)", offset, ",", offset + tensor.nbytes(), "]}");
    offset += tensor.nbytes();
  }
  header += '}';
  header.append(-header.size() % 8, ' ');
  TORCH_CHECK(header.size() <= kLongestHeader, "the header would be longer than ", kLongestHeader, " bytes");
  return header;
}

static void write_file(const std::string& path, at::ArrayRef<std::string_view> names, at::ArrayRef<Defined> tensors) {
  // The widest elements go first, which aligns every tensor for readers that map the file.
  std::vector<size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return tensors[a].itemsize() > tensors[b].itemsize(); });
  const std::string header = make_header(names, tensors, order);
  const uint64_t length = header.size();

  std::ofstream file(path, std::ios::binary);
  TORCH_CHECK(file, "cannot write the file: ", std::strerror(errno));
  file.write(reinterpret_cast<const char*>(&length), sizeof length) << header;
  at::NoGradGuard no_grad;
  for (size_t index : order) {
    // A copy, as a tensor's memory need not hold its values: it may be strided, conjugated or absent.
    const at::Tensor plain = at::empty(tensors[index].sizes(), tensors[index].scalar_type()).copy_(tensors[index]);
    file.write(static_cast<const char*>(plain.const_data_ptr()), static_cast<std::streamsize>(plain.nbytes()));
  }
  file.close();
  TORCH_CHECK(file, "cannot write the file: ", std::strerror(errno));
}

static void save(std::string_view path, at::ArrayRef<std::string_view> names, at::ArrayRef<Defined> tensors) {
  check_counts(names, tensors);
  const std::string staging = c10::str(path, ".", std::random_device()(), ".tmp");
  std::error_code error;
  try {
    about(path, [&] {
      write_file(staging, names, tensors);
      std::filesystem::rename(staging, path, error);
      TORCH_CHECK(!error, "cannot write the file: ", error.message());
    });
  } catch (...) {
    std::filesystem::remove(staging, error);
    throw;
  }
}

} // namespace safetensors

struct opf_archive_object {
  explicit opf_archive_object(std::string_view path) : path_(path) {
    about(path_, [&] { read_header(); });
  }

  const std::vector<safetensors::Entry>& entries() const { return entries_; }

  const safetensors::Entry& find(std::string_view name) const {
    auto found = by_name_.find(name);
    TORCH_CHECK(found != by_name_.end(), path_, ": there is no tensor named '", name, "'");
    return *found->second;
  }

  at::Tensor read(const safetensors::Entry& entry) {
    at::Tensor tensor = at::empty(entry.shape, entry.dtype);
    std::lock_guard lock(mutex_);
    file_.seekg(static_cast<std::streamoff>(data_start_ + entry.begin));
    file_.read(static_cast<char*>(tensor.mutable_data_ptr()), static_cast<std::streamsize>(tensor.nbytes()));
    TORCH_CHECK(file_, path_, ": cannot read the data of '", entry.name, "'");
    return tensor;
  }

 private:
  void read_header() {
    std::error_code error;
    const uint64_t size = std::filesystem::file_size(path_, error);
    TORCH_CHECK(!error, "cannot read the file: ", error.message());
    file_.open(path_, std::ios::binary);
    TORCH_CHECK(file_, "cannot read the file: ", std::strerror(errno));
    uint64_t length = 0;
    file_.read(reinterpret_cast<char*>(&length), sizeof length);
    TORCH_CHECK(file_ && length <= std::min(size - sizeof length, safetensors::kLongestHeader),
                "this is not a safetensors file, or it is cut short");
    std::string header(length, '\0');
    file_.read(header.data(), static_cast<std::streamsize>(length));
    data_start_ = sizeof length + length;
    entries_ = safetensors::read_entries(header, size - data_start_);
    for (const auto& entry : entries_) {
      TORCH_CHECK(by_name_.emplace(entry.name, &entry).second, "two tensors are named '", entry.name, "'");
    }
  }

  std::string path_;
  std::mutex mutex_;
  std::ifstream file_;
  uint64_t data_start_ = 0;
  std::vector<safetensors::Entry> entries_;
  std::unordered_map<std::string_view, const safetensors::Entry*> by_name_;
};

opf_status opf_save(opf_string path, opf_string_list names, opf_tensor_list tensors) {
  return call(safetensors::save, into(), path, names, tensors);
}

opf_status opf_load_into(opf_string path, opf_string_list names, opf_tensor_list tensors) {
  auto body = [](std::string_view file, at::ArrayRef<std::string_view> keys, at::ArrayRef<Defined> targets) {
    safetensors::check_counts(keys, targets);
    opf_archive_object archive(file);
    for (size_t index = 0; index < keys.size(); ++index) {
      const auto& entry = archive.find(keys[index]);
      const at::Tensor& target = targets[index];
      TORCH_CHECK(target.sizes().equals(entry.shape) && at::canCast(entry.dtype, target.scalar_type()), file, ": '",
                  entry.name, "' is ", entry.dtype, at::IntArrayRef(entry.shape), ", which does not fit a tensor of ",
                  target.scalar_type(), target.sizes());
    }
    at::NoGradGuard no_grad;
    for (size_t index = 0; index < keys.size(); ++index) {
      targets[index].copy_(archive.read(archive.find(keys[index])));
    }
  };
  return call(+body, into(), path, names, tensors);
}

opf_status opf_archive_open(opf_string path, opf_archive* result) {
  return call(+[](std::string_view file) { return std::make_unique<opf_archive_object>(file); }, into(result), path);
}

opf_status opf_archive_size(opf_archive archive, int64_t* result) {
  return call(+[](opf_archive_object& self) { return std::ssize(self.entries()); }, into(result), archive);
}

opf_status opf_archive_name(opf_archive archive, int64_t index, opf_string* result) {
  auto body = [](opf_archive_object& self, int64_t at) { return self.entries().at(at).name; };
  return call(+body, into(result), archive, index);
}

opf_status opf_archive_read(opf_archive archive, opf_string name, opf_tensor* result) {
  auto body = [](opf_archive_object& self, std::string_view key) { return self.read(self.find(key)); };
  return call(+body, into(result), archive, name);
}

void opf_archive_free(opf_archive archive) {
  delete archive;
}
