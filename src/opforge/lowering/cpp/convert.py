"""The expressions that pass one convention's parameters to another's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from opforge.lowering.cpp.prototypes import Parameter, Prototype

OPTIONS_TYPE = "at::TensorOptions"

_IF_PRESENT = "{0}.has_value() ? ::std::make_optional(%s) : ::std::nullopt"

# By source and goal type. C++ converts every other pair by itself.
_CONVERSIONS = {
    ("at::IntArrayRef", "c10::SymIntArrayRef"): "c10::fromIntArrayRefSlow({0})",
    ("::std::optional<int64_t>", "::std::optional<c10::SymInt>"): _IF_PRESENT % "c10::SymInt(*{0})",
    ("at::OptionalIntArrayRef", "at::OptionalSymIntArrayRef"): _IF_PRESENT % "c10::fromIntArrayRefSlow(*{0})",
    ("c10::SymInt", "int64_t"): "{0}.guard_int(__FILE__, __LINE__)",
    ("c10::SymIntArrayRef", "at::IntArrayRef"): "C10_AS_INTARRAYREF_SLOW({0})",
    ("::std::optional<c10::SymInt>", "::std::optional<int64_t>"): _IF_PRESENT
    % "{0}->guard_int(__FILE__, __LINE__)",
    ("at::OptionalSymIntArrayRef", "at::OptionalIntArrayRef"): _IF_PRESENT % "C10_AS_INTARRAYREF_SLOW(*{0})",
    ("const ::std::optional<at::Tensor> &", "at::OptionalTensorRef"): "opforge::borrow({0})",
    ("const ::std::optional<at::Scalar> &", "at::OptionalScalarRef"): "opforge::borrow({0})",
    ("const c10::List<::std::optional<at::Tensor>> &", "at::IOptTensorListRef"): "at::IOptTensorListRef({0})",
    ("at::IntArrayRef", "::std::vector<int64_t>"): "{0}.vec()",
    ("c10::SymIntArrayRef", "::std::vector<c10::SymInt>"): "{0}.vec()",
}

_FROM_OPTIONS = {
    "dtype": "c10::optTypeMetaToScalarType(options.dtype_opt())",
    "layout": "options.layout_opt()",
    "device": "options.device_opt()",
    "pin_memory": "options.pinned_memory_opt()",
    "memory_format": "c10::impl::check_tensor_options_and_extract_memory_format(options, memory_format)",
}


def convert(expression: str, source_type: str, goal_type: str) -> str:
    pattern = _CONVERSIONS.get((source_type, goal_type))
    return pattern.format(expression) if pattern else expression


def forward(source: Prototype, goal: Prototype) -> str:
    """The arguments with which a function like `source` calls one like `goal`."""
    if source.definition == goal.definition:
        return goal.names
    return ", ".join(arguments_for(source.parameters, goal.parameters))


def arguments_for(
    source: Iterable[Parameter], goal: Iterable[Parameter], given: Mapping[str, str] | None = None
) -> list[str]:
    """Parameters are matched by name. `given` holds ready expressions for some of the goal's."""
    types = {parameter.name: parameter.type for parameter in source}
    given = given or {}
    if types.get("options") == OPTIONS_TYPE:
        given = {**_FROM_OPTIONS, **given}
    return [
        given.get(wanted.name) or convert(wanted.name, types[wanted.name], wanted.type) for wanted in goal
    ]


def options_of(tensor: str) -> dict[str, str]:
    """An out variant lacks its functional variant's options, and takes them from its out argument."""
    return {
        "dtype": f"{tensor}.scalar_type()",
        "layout": f"{tensor}.layout()",
        "device": f"{tensor}.device()",
        "pin_memory": "::std::nullopt",
    }
