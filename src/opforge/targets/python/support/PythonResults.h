// The types in torch.return_types.
#pragma once

#include <torch/csrc/utils/structseq.h>

#include <initializer_list>
#include <vector>

namespace opforge::python {

// The type and its fields last as long as the process.
C10_NOINLINE inline PyTypeObject* named_tuple(const char* name, std::initializer_list<const char*> names) {
  auto& fields = *new std::vector<PyStructSequence_Field>;
  for (const char* field : names) {
    fields.push_back({field, ""});
  }
  fields.emplace_back();
  PyStructSequence_Desc description{name, nullptr, fields.data(), static_cast<int>(names.size())};
  auto* type = new PyTypeObject{};
  PyStructSequence_InitType(type, &description);
  type->tp_repr = reinterpret_cast<reprfunc>(torch::utils::returned_structseq_repr);
  return type;
}

} // namespace opforge::python
