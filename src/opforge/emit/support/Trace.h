// The kernel of the Tracer key, which records each call in the graph of torch.jit.trace.
//
// It runs only while a trace is taken, where boxing costs nothing that shows. So one boxed kernel
// serves every operator, and an operator is a row of data. Code is compiled once per argument type.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/jit/frontend/tracer.h>
#include <torch/library.h>

#include <memory>
#include <tuple>
#include <type_traits>

namespace opforge::trace {

namespace tracer = torch::jit::tracer;
using torch::jit::Node;

// ---- The tracer has an overload for each C++ type, so boxed values get theirs back.

using AddInput = void (*)(Node*, const char* name, c10::IValue);
using AddOutput = void (*)(Node*, const c10::IValue&);

template <class T>
void add_input(Node* node, const char* name, c10::IValue boxed) {
  using Unbox = c10::impl::ivalue_to_arg<typename c10::impl::decay_if_not_tensor<T>::type, false>;
  [&](T value) { tracer::addInputs(node, name, value); }(Unbox::call(boxed));
}

template <class T>
void add_output(Node* node, const c10::IValue& boxed) {
  tracer::addOutput(node, boxed.to<std::decay_t<T>>());
}

template <class Return>
inline constexpr AddOutput outputs[1] = {&add_output<Return>};

template <class... Returns>
inline constexpr AddOutput outputs<std::tuple<Returns...>>[sizeof...(Returns)] = {&add_output<Returns>...};

struct Types {
  const AddInput* inputs;
  const AddOutput* outputs;
};

template <class Schema>
struct TypesOf;

template <class Return, class... Args>
struct TypesOf<Return(Args...)> {
  static constexpr AddInput inputs[sizeof...(Args) + 1] = {&add_input<Args>..., nullptr};
  static constexpr Types value{inputs, outputs<Return>};
};

// For a struct of at::_ops.
template <class Op>
inline constexpr const Types* types = &TypesOf<typename Op::schema>::value;

// ---- An operator's row

// What differs when the trace replaces mutations with operators that make new tensors.
struct OutOfPlace {
  // Null where it is the same.
  const char* node = nullptr;
  // For the tracer's warning, with the position of the argument that other tensors must not share.
  const char* mutator = nullptr;
  size_t mutated = 0;
  // The last arguments, which are left out.
  size_t outs = 0;
  // A factory takes the options of its `out` in their place.
  bool takes_options = false;
  void (*add_more_inputs)(Node*) = nullptr;
};

struct Operator {
  const char* name;
  // Null for an operator that leaves no node, so that those it calls leave theirs.
  const char* node = nullptr;
  const Types* types = nullptr;
  OutOfPlace out_of_place = {};
};

// ---- The kernel

class Kernel final : public c10::OperatorKernel {
 public:
  explicit Kernel(const Operator& row) : row_(row) {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack) const {
    keys = keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, c10::DispatchKey::Tracer);
    std::shared_ptr<tracer::TracingState> state = tracer::getTracingState();
    if (!state) {
      op.redispatchBoxed(keys, stack);
      return;
    }
    const c10::FunctionSchema& schema = op.schema();
    Node* node = insert_node(*state, schema.arguments(), torch::jit::last(*stack, schema.arguments().size()));

    // What this operator calls leaves no nodes. As with PyTorch's own kernels, an error ends the tracing.
    tracer::setTracingState(nullptr);
    op.redispatchBoxed(keys, stack);
    tracer::setTracingState(std::move(state));

    const auto results = torch::jit::last(*stack, schema.returns().size());
    for (size_t i = 0; i < results.size(); ++i) {
      row_.types->outputs[i](node, results[i]);
    }
  }

 private:
  Node* insert_node(
      tracer::TracingState& state,
      c10::ArrayRef<c10::Argument> arguments,
      c10::ArrayRef<c10::IValue> values) const {
    const OutOfPlace change = state.force_outplace ? row_.out_of_place : OutOfPlace();
    Node* node = state.createNode(c10::Symbol::fromQualString(change.node ? change.node : row_.node), 0);
    tracer::recordSourceLocation(node);
    const size_t count = values.size() - change.outs;
    for (size_t i = 0; i < count; ++i) {
      row_.types->inputs[i](node, arguments[i].name().c_str(), values[i]);
    }
    if (change.takes_options) {
      add_options(node, arguments[count].name().c_str(), values[count].toTensor().options());
    }
    if (change.add_more_inputs) {
      change.add_more_inputs(node);
    }
    state.insertNode(node);
    if (change.mutator) {
      tracer::ensureUniqueIfOutOfPlaced(change.mutator, values[change.mutated].toTensor());
    }
    return node;
  }

  static void add_options(Node* node, const char* name, const at::TensorOptions& options) {
    tracer::addInputs(node, name, c10::optTypeMetaToScalarType(options.dtype_opt()));
    tracer::addInputs(node, name, options.layout());
    tracer::addInputs(node, name, options.device());
    tracer::addInputs(node, name, options.pinned_memory());
  }

  const Operator& row_;
};

// The rows must outlive the library.
inline void register_all(torch::Library& library, c10::ArrayRef<Operator> rows) {
  for (const Operator& row : rows) {
    library.impl(
        row.name,
        row.node ? torch::CppFunction::makeFromBoxedFunctor(std::make_unique<Kernel>(row))
                 : torch::CppFunction::makeFallthrough());
  }
}

} // namespace opforge::trace
