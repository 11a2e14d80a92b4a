"""A schema as PythonArgParser reads it, and the C++ that takes each argument from the parser."""

from __future__ import annotations

from functools import cache
from typing import Final

from opforge.lowering.cpp.defaults import default_expression
from opforge.lowering.cpp.types import Style
from opforge.model.defaults import Constant, Default
from opforge.model.schema import Signature
from opforge.model.types import LIST, OPTIONAL, OPTIONAL_TENSOR, TENSOR, Argument, Type, make_type

# What a factory takes in Python, whatever defaults its schema gives.
OPTIONS: Final = (
    "ScalarType? dtype=None",
    "Layout? layout=None",
    "Device? device=None",
    "bool? pin_memory=False",
    "bool? requires_grad=False",
)
# kMostParameters in PythonOverloads.h.
MOST_PARAMETERS: Final = 64

_SINGLE_NAMES = {"int": "int64_t", "float": "double"}
_LIST_NAMES = {
    "int": "IntArrayRef",
    "SymInt": "SymIntArrayRef",
    "Tensor": "TensorList",
    "Scalar": "ScalarList",
    "Dimname": "DimnameList",
}
_STYLE = Style("dispatcher", symint=False, string_view="std::string_view")

# The methods of `Call` in PythonCall.h. Those of the first group have a twin named `optional_...`.
_READERS_WITH_TWINS = {
    "Tensor": "tensor",
    "Scalar": "scalar",
    "int": "integer",
    "int[]": "integers",
    "SymInt": "sym_int",
    "SymInt[]": "sym_ints",
    "DeviceIndex": "device_index",
    "float": "real",
    "float[]": "reals",
    "bool": "boolean",
    "str": "string",
    "ScalarType": "dtype",
    "Layout": "layout",
    "Device": "device",
    "MemoryFormat": "memory_format",
    "Dimname[]": "dimnames",
}
_READERS = {
    **_READERS_WITH_TWINS,
    **{f"{type}?": f"optional_{reader}" for type, reader in _READERS_WITH_TWINS.items()},
    "Tensor[]": "tensors",
    "Tensor?[]": "optional_tensors",
    "Scalar[]": "scalars",
    "Generator?": "optional_generator",
    "Storage": "storage",
    "Stream": "stream",
    "Dimname": "dimname",
}


@cache
def unsized(type: Type) -> Type:
    """`int[]?` for `int[2]?`. The size of a list of bools is part of its C++ type, and stays."""
    if type.name == OPTIONAL:
        return make_type(OPTIONAL, unsized(type.element))
    return make_type(LIST, type.element) if type.name == LIST and type.core != "bool" else type


@cache
def reader(argument: Argument) -> str | None:
    """None if the parser has no such type."""
    type, default = unsized(argument.type), argument.value
    # The parser gives the default for None as well, so such an argument always has a value.
    if default is not None and default.value is not None:
        type = type.required
    return _READERS.get(type.text)


@cache
def type_name(type: Type, string_view: str) -> str:
    if type.name == OPTIONAL:
        return f"{type_name(type.element, string_view)}?"
    if type.name != LIST:
        return (
            string_view.removeprefix("::") if type.name == "str" else _SINGLE_NAMES.get(type.name, type.name)
        )
    if type.element is OPTIONAL_TENSOR:
        return "c10::List<::std::optional<Tensor>>"
    if name := _LIST_NAMES.get(type.element.text):
        return name if type.size is None else f"{name}[{type.size}]"
    return f"ArrayRef<{type_name(type.element, string_view)}>"


def default_in_cpp(argument: Argument) -> str | None:
    """None if it has no default, or the default None."""
    default = argument.value
    return (
        None
        if default is None or default.value is None
        else default_expression(default, argument.type, _STYLE)
    )


def _default(default: Default, type: Type) -> str:
    if default.value is None or default.value == []:
        return "None"
    if isinstance(default, Constant) and isinstance(default.value, bool | float):
        return default.digits if default.digits.lstrip("-").isdigit() else repr(default.value)
    return default_expression(default, type, _STYLE)


@cache
def _parameter(argument: Argument, is_method: bool, string_view: str) -> str:
    name = "input" if argument.name == "self" and argument.type is TENSOR and not is_method else argument.name
    declared = f"{type_name(argument.type, string_view)} {name}"
    return declared if argument.value is None else f"{declared}={_default(argument.value, argument.type)}"


class Parameters:
    """What Python passes: the inputs, then one parameter for all the outs, then the options."""

    __slots__ = ("count", "has_options", "inputs", "is_method", "signature", "text", "text_without_out")

    def __init__(self, signature: Signature, is_method: bool, has_options: bool, string_view: str) -> None:
        self.signature: Final = signature
        self.is_method: Final = is_method
        self.has_options: Final = has_options
        hidden = (*signature.options, signature.receiver) if is_method else signature.options
        inputs = signature.inputs
        self.inputs: Final = tuple([a for a in inputs if a not in hidden]) if hidden else inputs

        words = [_parameter(argument, is_method, string_view) for argument in self.inputs]
        positional = sum([not argument.keyword_only for argument in self.inputs])
        options = OPTIONS if has_options else ()
        self.text_without_out: Final = _spell([*words, *options], positional)
        if len(outs := signature.outs) == 1:
            words.append(f"{type_name(outs[0].type, string_view)} {outs[0].name}=None")
        elif outs:
            words.append(f"TensorList[{len(outs)}] out=None")
        self.count: Final = len(words) + len(options)
        self.text: Final = _spell([*words, *options], positional) if outs else self.text_without_out


def _spell(words: list[str], positional: int) -> str:
    if len(words) > positional:
        words.insert(positional, "*")
    return f"({', '.join(words)})"


python_parameters: Final = cache(Parameters)
