"""The C++ type of each schema type, in each of ATen's calling conventions."""

from __future__ import annotations

from typing import Literal, NamedTuple

from opforge.model.types import (
    LIST,
    OPTIONAL,
    OPTIONAL_TENSOR,
    OPTIONAL_TENSOR_LIST,
    SCALAR,
    TENSOR,
    TENSOR_LIST,
    TUPLE,
    Argument,
    Type,
)

# `dispatcher` is also the public API's. `stored` is for a view meta, which outlives its call.
Convention = Literal["dispatcher", "native", "structured", "stored"]


class Style(NamedTuple):
    """All that decides a type's spelling, apart from the type."""

    convention: Convention
    symint: bool
    string_view: str
    # Written tensors are passed by const reference too.
    const_ref: bool = False
    # Tensor lists are an ITensorListRef, as for every variant of a structured operator.
    list_ref: bool = False
    stores_tensors: bool = False


_BASE_TYPES = {
    "int": "int64_t",
    "float": "double",
    "bool": "bool",
    "complex": "c10::complex<double>",
    "SymInt": "c10::SymInt",
    "SymFloat": "c10::SymFloat",
    "SymBool": "c10::SymBool",
    "Any": "c10::IValue",
}
_STRUCTURED_REFERENCES = {
    OPTIONAL_TENSOR.text: "at::OptionalTensorRef",
    "Scalar?": "at::OptionalScalarRef",
    TENSOR_LIST.text: "const at::ITensorListRef &",
    OPTIONAL_TENSOR_LIST.text: "at::IOptTensorListRef",
}
_CLASS_PREFIX = "__torch__.torch.classes."


def argument_type(type: Type, writes: bool, style: Style) -> str:
    if style.convention == "structured" and type.text in _STRUCTURED_REFERENCES:
        return _STRUCTURED_REFERENCES[type.text]
    if type.required in (TENSOR, SCALAR):
        owned = value_type(type, style)
        if writes and type.has_tensor and not style.const_ref and style.convention != "structured":
            return f"{owned} &" if style.convention == "native" else "at::Tensor &"
        return owned if style.stores_tensors else f"const {owned} &"
    if type.name == LIST:
        return _list_type(type, style)
    if type.name == OPTIONAL:
        return _optional_type(type.element, style)
    return style.string_view if type.name == "str" else value_type(type, style)


def _list_type(type: Type, style: Style) -> str:
    element = type.element
    if element.name in ("int", "SymInt"):
        symbolic = element.has_symint and style.symint
        if style.convention == "stored":
            return f"::std::vector<{'c10::SymInt' if symbolic else 'int64_t'}>"
        if style.convention == "structured" and element.has_symint:
            return "at::ArrayRef<int64_t>"
        return "c10::SymIntArrayRef" if symbolic else "at::IntArrayRef"
    if element is TENSOR:
        return "const at::ITensorListRef &" if style.list_ref else "at::TensorList"
    if element is OPTIONAL_TENSOR:
        return "const c10::List<::std::optional<at::Tensor>> &"
    if element.name == "Dimname":
        return "at::DimnameList"
    if element.name == "bool":
        return value_type(type, style)
    return f"at::ArrayRef<{style.string_view if element.name == 'str' else value_type(element, style)}>"


def _optional_type(element: Type, style: Style) -> str:
    if element.name == LIST and element.element.name in ("int", "SymInt"):
        return (
            "at::OptionalSymIntArrayRef" if element.has_symint and style.symint else "at::OptionalIntArrayRef"
        )
    inner = argument_type(element, False, style._replace(list_ref=False))
    return f"::std::optional<{inner.removeprefix('const ').removesuffix(' &')}>"


def value_type(type: Type, style: Style) -> str:
    """The type that owns such a value."""
    name = type.name
    parts = [value_type(element, style) for element in type.elements]
    if name == OPTIONAL:
        return f"::std::optional<{parts[0]}>"
    if name == LIST and type.element.name == "bool":
        return f"::std::array<bool,{type.size}>" if type.size else "c10::List<bool>"
    if name == LIST:
        return f"::std::vector<{parts[0]}>"
    if name == TUPLE:
        return f"::std::tuple<{','.join(parts)}>"
    if name == "Dict":
        return f"c10::Dict<{','.join(parts)}>"
    if name == "str":
        return "::std::string"
    if name == "SymInt" and not style.symint:
        return "int64_t"
    if name.startswith(_CLASS_PREFIX):
        return f"c10::intrusive_ptr<{name.removeprefix(_CLASS_PREFIX).replace('.', '::')}>"
    return _BASE_TYPES.get(name) or f"at::{name}"


def result_type(result: Argument, style: Style) -> str:
    if result.type is TENSOR and result.writes:
        return "const at::Tensor &" if style.const_ref else "at::Tensor &"
    if result.type.required.name == "str":
        return argument_type(result.type, False, style)
    # A symbolic result stays symbolic in every form: C++ cannot overload on it.
    return value_type(result.type, style._replace(symint=True))


def returns_type(results: tuple[Argument, ...], style: Style) -> str:
    return one_result_type([result_type(result, style) for result in results])


def one_result_type(types: list[str]) -> str:
    if len(types) > 1:
        return f"::std::tuple<{','.join(types)}>"
    return types[0] if types else "void"
