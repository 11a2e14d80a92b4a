"""The package's __init__.py, and its type stubs."""

from __future__ import annotations

import keyword
from collections import defaultdict
from collections.abc import Mapping, Sequence
from textwrap import indent

from opforge.model.literals import default_value
from opforge.model.model import Model
from opforge.model.operator import Operator
from opforge.model.schema import Signature
from opforge.model.types import LIST, OPTIONAL, Argument, Type
from opforge.targets.library.frames import fill

_TYPES = {
    "Scalar": "bool | int | float | complex",
    "SymInt": "int | torch.SymInt",
    "SymBool": "bool | torch.SymBool",
    "ScalarType": "torch.dtype",
    "Layout": "torch.layout",
    "MemoryFormat": "torch.memory_format",
    "Device": "torch.device",
    "Storage": "torch.UntypedStorage",
    **{name: f"torch.{name}" for name in ("Tensor", "Generator", "Stream")},
}
_ENUMS = ("ScalarType", "Layout", "MemoryFormat")


def package_module(model: Model, modules: Sequence[str], torch_version: str | None) -> str:
    """`modules` are the author's, which register fakes and backwards."""
    names = _by_name(model)
    definitions = [
        f"{name} = _torch.ops.{model.library}.{name}\n{name}.__doc__ = {_docstring(overloads)}\n"
        for name, overloads in names.items()
    ]
    if modules:
        imports = "".join(f"    from . import {module} as {module}\n" for module in modules)
        definitions.append(f"with _library.taking_rules():\n{imports}")
    return fill(
        "support/__init__.py.in",
        namespace=model.library,
        torch_version=f'"{torch_version}"' if torch_version else "None",
        names="".join(f'\n    "{name}",' for name in names),
        definitions="\n".join(definitions),
    )


def package_stubs(model: Model) -> str:
    functions = [
        f"{'@typing.overload' * (len(overloads) > 1)}\n".lstrip()
        + f"def {name}({_parameters(operator.schema.signature)}) -> {_results(operator.schema.returns)}:\n"
        + indent(_docstring([operator]), "    ")
        + "\n"
        for name, overloads in _by_name(model).items()
        for operator in overloads
    ]
    return fill("support/__init__.pyi.in", functions="\n".join(functions))


def _by_name(model: Model) -> Mapping[str, Sequence[Operator]]:
    names = defaultdict(list)
    for operator in model.operators:
        names[operator.schema.stem].append(operator)
    return names


def _docstring(overloads: Sequence[Operator]) -> str:
    paragraphs = (text for operator in overloads for text in (operator.schema.text, operator.description))
    text = "\n\n".join(filter(None, paragraphs)).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return f'"""{text}\n"""'


def _parameters(signature: Signature) -> str:
    positional = [argument for argument in signature.arguments if not argument.keyword_only]
    required = max((index for index, given in enumerate(positional) if given.default is None), default=0)
    words = []
    for index, argument in enumerate(signature.arguments):
        if index == len(positional):
            words.append("*")
        name = argument.name + "_" * keyword.iskeyword(argument.name)
        default = f" = {_default(argument)}" if argument.default is not None and index >= required else ""
        words.append(f"{name}: {_annotation(argument.type, is_result=False)}{default}")
    return ", ".join(words)


def _default(argument: Argument) -> str:
    value = default_value(argument.default or "", argument.type)
    return "..." if value is not None and argument.type.core in _ENUMS else repr(value)


def _results(results: Sequence[Argument]) -> str:
    types = [_annotation(result.type, is_result=True) for result in results]
    return f"tuple[{', '.join(types)}]" if len(types) > 1 else "".join(types) or "None"


def _annotation(type: Type, is_result: bool) -> str:
    if type.name == OPTIONAL:
        return f"{_annotation(type.element, is_result)} | None"
    if type.name != LIST:
        return _TYPES.get(type.name, type.name) + " | str" * (type.name == "Device" and not is_result)
    item = _annotation(type.element, is_result)
    if is_result:
        return f"list[{item}]"
    repeats = type.size is not None and type.core in ("int", "SymInt", "float")
    return f"{item} | " * repeats + f"typing.Sequence[{item}]"
