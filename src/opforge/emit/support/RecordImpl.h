// The definitions for Record.h. One source of a library includes this.
#pragma once

#include <ATen/core/TorchDispatchUtils.h>
#include <c10/core/impl/TorchDispatchModeTLS.h>
#include <torch/csrc/autograd/FunctionsManual.h>
#include <torch/csrc/autograd/VariableTypeUtils.h>
#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>

#include "Record.h"

// NOLINTBEGIN(misc-definitions-in-headers)
namespace opforge {
namespace autograd C10_HIDDEN {

namespace manual = torch::autograd::generated::details;

template <class Predicate>
C10_ALWAYS_INLINE bool Tensors::any(const Predicate& predicate) const {
  if (C10_LIKELY(kind_ == Kind::One)) {
    return predicate(*static_cast<const Tensor*>(value_));
  }
  const auto any_of = [&](const auto& list) { return std::any_of(list.begin(), list.end(), predicate); };
  const auto if_present = [&](const std::optional<Tensor>& one) { return predicate(one ? *one : Tensor()); };
  switch (kind_) {
    case Kind::Optional:
      return if_present(*static_cast<const std::optional<Tensor>*>(value_));
    case Kind::Array:
      return any_of(*static_cast<const at::TensorList*>(value_));
    case Kind::Vector:
      return any_of(*static_cast<const std::vector<Tensor>*>(value_));
    case Kind::OptionalVector:
      for (const auto& one : *static_cast<const std::vector<std::optional<Tensor>>*>(value_)) {
        if (if_present(one)) {
          return true;
        }
      }
      return false;
    case Kind::List:
      for (const Tensor& one : *static_cast<const at::ITensorListRef*>(value_)) {
        if (predicate(one)) {
          return true;
        }
      }
      return false;
    default:
      const auto& list = *static_cast<const OptionalTensors*>(value_);
      for (size_t index = 0; index < list.size(); ++index) {
        if (if_present(list.get(index))) {
          return true;
        }
      }
      return false;
  }
}

namespace {

template <class Predicate>
C10_ALWAYS_INLINE bool any_in(Group group, const Predicate& predicate) {
  for (const Tensors& tensors : group) {
    if (tensors.any(predicate)) {
      return true;
    }
  }
  return false;
}

C10_NOINLINE void each_in(Group group, c10::function_ref<void(const Tensor&)> visit) {
  any_in(group, [&](const Tensor& tensor) {
    visit(tensor);
    return false;
  });
}

// A mode or a subclass may return what it likes.
bool is_plain(const Tensor& tensor) {
  return !at::impl::dispatch_mode_enabled() && !at::impl::tensor_has_dispatch(tensor);
}

} // namespace

// ---- Checks

void refuse_undefined(const char* name, int position) {
  // PyTorch's tests match the words "but got None".
  TORCH_CHECK(false, "argument '", name, "', at index ", position, ", needs a tensor, but got None or an undefined one");
}

bool requires_grad(Group group) {
  return c10::GradMode::is_enabled() &&
      any_in(group, [](const Tensor& tensor) { return tensor.defined() && tensor.requires_grad(); });
}

bool has_tangent(Group group) {
  return any_in(group, [](const Tensor& tensor) { return tensor.defined() && tensor._fw_grad(0).defined(); });
}

void check_writable(const Tensor& self, bool is_recorded) {
  torch::autograd::check_inplace(self, is_recorded);
}

void check_same_length(size_t first, size_t other) {
  // PyTorch's tests match this wording.
  TORCH_CHECK(first == other, "Tensor lists must have the same number of tensors, got ", first, " and ", other);
}

void refuse_grad(Tensors argument, const char* name, const char* op) {
  if (requires_grad({argument})) {
    each_in({argument}, [&](const Tensor& tensor) { torch::autograd::check_no_requires_grad(tensor, name, op); });
  }
}

void refuse_grad_with_out(Group group, const char* op) {
  if (requires_grad(group)) {
    torch::autograd::throw_error_out_requires_grad(op);
  }
}

// PyTorch's tests match these two messages up to the colon, and the words "out= function".
void refuse_tangent(Group group, const char* op) {
  TORCH_CHECK_NOT_IMPLEMENTED(
      !has_tangent(group), "Trying to use forward AD with ", op,
      " that does not support it: it has no forward formula");
}

void refuse_tangent_with_out(Group group, const char* op) {
  TORCH_CHECK_NOT_IMPLEMENTED(
      !has_tangent(group), "Trying to use forward AD with ", op,
      " that does not support it: no out= function has a forward formula");
}

void refuse_complex(const Tensor& result, const char* op) {
  if (C10_UNLIKELY(result.defined() && result.is_complex())) {
    torch::autograd::throw_error_for_complex_autograd(result, op);
  }
}

void reset_accumulator(const Tensor& self) {
  if (auto* meta = torch::autograd::impl::get_autograd_meta(self)) {
    meta->grad_accumulator_.reset();
  }
}

Snapshot::Snapshot(Group arguments) {
  for (const Tensors& argument : arguments) {
    const bool keeps_storage = OPFORGE_CHECKS_STORAGE_IN_LISTS || !argument.is_list();
    each_in({argument}, [&](const Tensor& tensor) {
      before_.emplace_back(tensor, keeps_storage && tensor.has_storage() ? tensor.storage() : c10::Storage());
    });
  }
}

Snapshot::~Snapshot() = default;

void Snapshot::check_unchanged(Group arguments) const {
  auto next = before_.begin();
  for (const Tensors& argument : arguments) {
    const bool is_checked = !argument.any([](const Tensor& tensor) { return !is_plain(tensor); });
    each_in({argument}, [&](const Tensor& now) {
      const auto& [tensor, storage] = *next++;
      if (is_checked && tensor.defined()) {
        TORCH_INTERNAL_ASSERT(tensor.is_same(now), "an operator replaced the TensorImpl of its argument");
        TORCH_INTERNAL_ASSERT(
            !storage || storage.is_alias_of(now.storage()), "an operator replaced the storage of its argument");
      }
    });
  }
}

void Snapshot::check_new_tensor(const Tensor& result, const char* op) {
  if (result.defined() && is_plain(result)) {
    size_t users = 1;
#if OPFORGE_PYTHON_OBJECT_IS_A_USER
    users += result.unsafeGetTensorImpl()->pyobj_slot()->load_pyobj() != nullptr;
#endif
    TORCH_INTERNAL_ASSERT(result.use_count() == users, op, " gave a new tensor that something else holds too");
  }
}

void Snapshot::check_new_storage(const Tensor& result, const char* op) {
  if (result.has_storage() && is_plain(result)) {
    TORCH_INTERNAL_ASSERT(result.storage().use_count() == 1, op, " gave a new tensor whose storage is shared");
  }
}

void Snapshot::check_shared_storage(const Tensor& base, const Tensor& result) {
  if (base.has_storage() && is_plain(base) && is_plain(result)) {
    TORCH_INTERNAL_ASSERT(base.storage().is_alias_of(result.storage()), "a view has storage of its own");
  }
}

// ---- Saving

void save(SavedVariable& member, const Tensor& input) {
  member = SavedVariable(input, false);
}

void save(SavedVariable& member, const std::optional<Tensor>& input) {
  save(member, or_undefined(input));
}

void save(std::vector<SavedVariable>& member, Tensors inputs, bool are_outputs) {
  each_in({inputs}, [&](const Tensor& tensor) { member.emplace_back(tensor, are_outputs); });
}

void save_output(SavedVariable& member, const Tensor& output) {
  member = SavedVariable(output, true);
}

void save_output(SavedVariable& member, const std::optional<Tensor>& output) {
  save_output(member, or_undefined(output));
}

void save_written(SavedVariable& member, const Tensor& self) {
  member = SavedVariable(self, true, self.is_view());
}

void save(torch::autograd::TypeAndSize& member, const Tensor& tensor) {
  member = tensor;
}

void save(at::TensorGeometry& member, const Tensor& tensor) {
  member = at::TensorGeometry(tensor);
}

void save(std::vector<int64_t>& member, at::IntArrayRef values) {
  member = values.vec();
}

void save(std::vector<c10::SymInt>& member, c10::SymIntArrayRef values) {
  member = values.vec();
}

void save(std::vector<at::Scalar>& member, at::ArrayRef<at::Scalar> values) {
  member = values.vec();
}

std::optional<c10::SymIntArrayRef> sizes_if_any(const std::optional<Tensor>& tensor) {
  return tensor ? std::make_optional(tensor->sym_sizes()) : std::nullopt;
}

// ---- Forward mode

Tensor Dual::primal() const {
  return tensor_ ? manual::toNonOptPrimal(*tensor_) : Tensor();
}

Tensor Dual::raw_tangent() const {
  return tensor_ ? manual::toNonOptFwGrad(*tensor_) : Tensor();
}

Tensor Dual::tangent() const {
  if (!tensor_ || !tensor_->defined()) {
    return Tensor();
  }
  Tensor tensor = *tensor_;
  Tensor tangent = raw_tangent();
  if (!tangent.defined()) {
    tangent = is_written_ ? at::zeros_symint(tensor.sym_sizes(), tensor.options())
                          : at::_efficientzerotensor_symint(tensor.sym_sizes(), tensor.options());
  }
#if OPFORGE_WRAPPED_TANGENTS
  if (!is_written_) {
    manual::update_wrapped_number(tensor, tangent);
  }
#endif
  return tangent;
}

void copy_if_recorded(Tensor& tangent) {
  if (c10::GradMode::is_enabled()) {
    tangent = tangent.clone();
  }
}

void Tangents::give(const Tensor& tangent) {
  const Tensor old = copies_ ? Dual(outputs_.back()).raw_tangent() : Tensor();
  given_.push_back(old.defined() ? old.copy_(tangent) : tangent);
}

void Tangents::give(const std::vector<Tensor>& tangents) {
  given_.insert(given_.end(), tangents.begin(), tangents.end());
}

void Boxable::push_boxed(c10::Stack& stack, c10::IValue&& value) {
  stack.push_back(std::move(value));
}

c10::Stack run_decomposition(const char* op, const char* overload, std::initializer_list<Boxable> arguments) {
  const auto handle = c10::Dispatcher::singleton().findSchemaOrThrow(c10::str("aten::", op).c_str(), overload);
  auto* decompositions = torch::autograd::impl::getJitDecompImpl();
  if (!decompositions || !decompositions->has_jit_decomposition(handle.schema())) {
    // This fails, with the release's own message.
    torch::autograd::impl::run_jit_decomposition_with_args_for_jvp<void>(op, handle, c10::DispatchKeySet());
  }
  c10::Stack stack;
  for (const Boxable& argument : arguments) {
    argument.push(stack, argument.value);
  }
  decompositions->run_jit_decomposition(handle, &stack);
  return stack;
}

// ---- The state of one call

struct Call::Rest {
  Tensor original;
  Tangents tangents;
  // Writing to a view puts the node inside another, and hooks must see that one.
  NodePointer outer;
};

Call::~Call() {
  delete rest_;
}

Call::Rest& Call::rest() {
  return *(rest_ ? rest_ : rest_ = new Rest);
}

void Call::start(Node* node, Group inputs) {
#if OPFORGE_INTRUSIVE_NODES
  node_ = NodePointer(std::unique_ptr<Node>(node));
#else
  node_ = NodePointer(node, torch::autograd::deleteNode);
#endif
  torch::autograd::edge_list edges;
  edges.reserve(inputs.size());
  any_in(inputs, [&](const Tensor& input) {
    edges.push_back(input.defined() ? torch::autograd::impl::gradient_edge(input) : torch::autograd::Edge());
    return false;
  });
  node->set_next_edges(std::move(edges));
}

void Call::start_not_implemented(const char* op, Group inputs) {
  start(new torch::autograd::NotImplemented(op), inputs);
}

void Call::attach(Group outputs) {
  if (node_) {
    each_in(outputs, [&](const Tensor& output) { torch::autograd::set_history(output, node_); });
  }
}

void Call::rebase(const Tensor& self) {
  if (node_) {
#if OPFORGE_NODE_CREATION_HOOKS
    NodePointer outer = torch::autograd::rebase_history(self, node_);
    if (outer != node_) {
      rest().outer = std::move(outer);
    }
#else
    torch::autograd::rebase_history(self, node_);
#endif
  }
}

void Call::announce() {
#if OPFORGE_NODE_CREATION_HOOKS
  if (node_) {
    torch::autograd::fire_node_creation_hooks(rest_ && rest_->outer ? rest_->outer : node_);
  }
#endif
}

const Tensor& Call::original(const Tensor& self) {
  Tensor& original = rest().original;
  if (!original.defined()) {
    original = self.clone();
  }
  return original;
}

Tangents& Call::tangents_of(Group outputs) {
  Tangents& tangents = rest().tangents;
  each_in(outputs, [&](const Tensor& output) { tangents.outputs_.push_back(output); });
  return tangents;
}

Tangents& Call::tangent_of_written(const Tensor& self, bool copies) {
  Tangents& tangents = tangents_of({self});
  tangents.in_place_ = true;
  tangents.copies_ = copies;
  return tangents;
}

void Call::set_tangents(Group written) {
  if (!rest_) {
    return;
  }
  const Tangents& tangents = rest_->tangents;
  TORCH_INTERNAL_ASSERT(
      tangents.given_.size() == tangents.outputs_.size(), "a forward formula gave ", tangents.given_.size(),
      " tangents for ", tangents.outputs_.size(), " results");
  for (size_t index = 0; index < tangents.given_.size(); ++index) {
    const Tensor &output = tangents.outputs_[index], &tangent = tangents.given_[index];
    if (!output.defined()) {
      continue;
    }
    const bool is_written = any_in(written, [&](const Tensor& one) { return one.is_same(output); });
    // It is looked up only now, as the tangent of another view of the same base may have made it.
    const Tensor old = is_written ? Dual(output).raw_tangent() : Tensor();
    if (!old.defined() && tangent.defined()) {
      output._set_fw_grad(is_written ? tangent.clone() : tangent, /*level=*/0, is_written || tangents.in_place_);
    } else if (old.defined() && !tangent.defined()) {
      old.zero_();
    } else if (old.defined() && !old.is_same(tangent)) {
      old.copy_(tangent);
    }
  }
}

Calls::Calls(size_t count) : calls_(count) {}

Calls::~Calls() = default;

void Calls::rebase(at::TensorList self) {
  for (size_t index = 0; index < calls_.size(); ++index) {
    calls_[index].rebase(self[index]);
  }
}

void Calls::set_tangents() {
  for (Call& call : calls_) {
    call.set_tangents();
  }
}

void Calls::announce() {
  for (Call& call : calls_) {
    call.announce();
  }
}

void register_not_implemented(torch::Library& library, c10::ArrayRef<const char*> names) {
  for (const char* name : names) {
    library.impl(name, torch::autograd::autogradNotImplementedFallback());
  }
}

} // namespace autograd
} // namespace opforge
// NOLINTEND(misc-definitions-in-headers)
