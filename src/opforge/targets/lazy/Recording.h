// What the kernels below share.
namespace recording {

using torch::lazy::BackendDevice;
using torch::lazy::NodePtr;
using torch::lazy::Value;
using Shapes = std::vector<torch::lazy::Shape>;

template <typename T>
std::optional<BackendDevice> place_of(const T& argument) {
  if constexpr (std::is_same_v<T, std::optional<at::Tensor>>) {
    return argument ? torch::lazy::GetBackendDevice(*argument) : std::nullopt;
  } else if constexpr (std::is_same_v<T, at::Device>) {
    return torch::lazy::GetBackendDevice(std::optional<at::Device>(argument));
  } else {
    return torch::lazy::GetBackendDevice(argument);
  }
}

// That of the first argument that is on a lazy device.
template <typename... Arguments>
BackendDevice device(const Arguments&... arguments) {
  std::optional<BackendDevice> found;
  const bool is_lazy = ((found = place_of(arguments)).has_value() || ...);
  TORCH_INTERNAL_ASSERT(is_lazy, "no argument is on a lazy device");
  return *found;
}

// An argument as the output of another node.
template <typename T>
Value operand(const T& argument, [[maybe_unused]] const BackendDevice& device) {
  if constexpr (std::is_same_v<T, at::Tensor>) {
    return torch::lazy::GetLtcTensorOrCreateForWrappedNumber(argument, device)->GetIrValue();
  } else if constexpr (std::is_same_v<T, at::Scalar>) {
    return torch::lazy::LazyGraphExecutor::Get()->GetIrValueForScalarFromCodegen(argument, device);
  } else if constexpr (std::is_same_v<T, c10::SymInt>) {
    return torch::lazy::GetSymIntValue(argument);
  } else {
    return torch::lazy::GetTensorList(argument);
  }
}

template <typename T>
std::optional<Value> operand(const std::optional<T>& argument, [[maybe_unused]] const BackendDevice& device) {
  if (!argument) return std::nullopt;
  if constexpr (std::is_same_v<T, at::Tensor>) {
    // An undefined tensor stands for none.
    const auto tensor = torch::lazy::TryGetLtcTensor(*argument);
    return tensor ? std::optional<Value>(tensor->GetIrValue()) : std::nullopt;
  } else {
    return operand(*argument, device);
  }
}

// A list as a node keeps it, beyond the call.
template <typename List>
auto stored(const List& list) {
  if constexpr (std::is_same_v<List, c10::SymIntArrayRef>) {
    return torch::lazy::GetSymIntArrayRefValue(list);
  } else {
    return std::vector<typename List::value_type>(list.begin(), list.end());
  }
}

template <typename OptionalList>
auto stored_if_any(const OptionalList& list) -> std::optional<decltype(stored(*list))> {
  if (!list.has_value()) return std::nullopt;
  return stored(*list);
}

// A tensor with the same metadata and no data, for a kernel that gives shapes.
[[maybe_unused]] at::Tensor on_meta(const at::Tensor& tensor) {
  if (!tensor.defined()) return {};
  at::Tensor stand_in = at::native::empty_strided_meta_symint(
      tensor.sym_sizes(), tensor.sym_strides(), tensor.scalar_type(), tensor.layout(), at::kMeta, std::nullopt);
  // A number that Python wrapped counts for less in type promotion.
  if (tensor.unsafeGetTensorImpl()->is_wrapped_number()) stand_in.unsafeGetTensorImpl()->set_wrapped_number(true);
  return stand_in;
}

[[maybe_unused]] std::optional<at::Tensor> on_meta(const std::optional<at::Tensor>& tensor) {
  return tensor ? std::optional<at::Tensor>(on_meta(*tensor)) : std::nullopt;
}

[[maybe_unused]] std::vector<at::Tensor> on_meta(const at::ITensorListRef& tensors) {
  std::vector<at::Tensor> stand_ins;
  for (const at::Tensor& tensor : tensors) stand_ins.push_back(on_meta(tensor));
  return stand_ins;
}

template <typename... Tensors>
Shapes shapes_of(const std::tuple<Tensors...>& results) {
  return std::apply(
      [](const auto&... each) { return Shapes{torch::lazy::Shape(each.scalar_type(), each.sizes())...}; }, results);
}

[[maybe_unused]] Shapes shapes_of(const at::Tensor& result) {
  return shapes_of(std::tie(result));
}

// Checks that there is a shape for each result, and marks the symbolic dimensions if that is asked for.
template <typename... Arguments>
Shapes refined(Shapes shapes, size_t results, const char* schema, const Arguments&... arguments) {
  TORCH_INTERNAL_ASSERT(shapes.size() == results, "got ", shapes.size(), " shapes for ", schema);
  if (torch::lazy::symbolicShapeEnabled()) {
    torch::lazy::applySymbolicShapesOnLT(schema, {c10::IValue(arguments)...}, shapes);
  }
  return shapes;
}

// The node of an earlier step if it has these inputs, else a new one. Only that needs its shapes.
template <typename Node, typename Infer, typename... Inputs>
NodePtr node(const Infer& infer_shapes, const Inputs&... inputs) {
  if (NodePtr earlier = torch::lazy::ReuseNode<Node>(inputs...)) return earlier;
  NodePtr made = torch::lazy::MakeNode<Node>(inputs..., infer_shapes());
  torch::lazy::CacheNode(made);
  return made;
}

[[maybe_unused]] at::Tensor output(const NodePtr& node, size_t index, const BackendDevice& device) {
  return torch::lazy::CreateAtenFromLtcTensor(torch::lazy::LazyTensor::Create(Value(node, index), device));
}

template <typename Tensor>
Tensor& output_into(const NodePtr& node, size_t index, Tensor& tensor) {
  torch::lazy::GetLtcTensor(tensor)->SetInPlaceIrValue(Value(node, index));
  return tensor;
}

} // namespace recording
