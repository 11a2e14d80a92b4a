"""Checks that no two operators have one name, in the file or in C++."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from opforge.analysis.implied import default_kernel_name
from opforge.diagnostics import Diagnostics
from opforge.model.operator import Operator
from opforge.model.schema import Signature
from opforge.model.types import LIST, Argument, Type

# `ops/add_native.h` belongs to `add`, so it cannot also belong to an operator `add_native`.
_HEADER_SUFFIXES = ("_ops", "_native", "_meta")


def drop_repeated(operators: Iterable[Operator], diagnostics: Diagnostics) -> Iterator[Operator]:
    seen: dict[str, Operator] = {}
    for operator in operators:
        first = seen.setdefault(operator.schema.qualified, operator)
        if first is operator:
            yield operator
        else:
            message = f"'{operator.schema.key}' is declared twice"
            _report(operator, first, message, "give each overload a name of its own", diagnostics)


def check_cpp_names(operators: list[Operator], tainted: set[str], diagnostics: Diagnostics) -> list[Operator]:
    """The operators that clash with none before them."""
    structs: dict[tuple[str, str], Operator] = {}
    overloads: dict[tuple[str, str, str], Operator] = {}
    roots = {operator.schema.root: operator for operator in operators}
    sound = []
    for operator in operators:
        schema = operator.schema
        overload = schema.namespace, default_kernel_name(schema), _cpp_parameters(schema.signature)
        if (other := structs.setdefault((schema.namespace, schema.identifier), operator)) is not operator:
            message = f"'{schema.key}' and '{other.schema.key}' are both '{schema.identifier}' in C++"
            fix = "rename one"
        elif (other := overloads.setdefault(overload, operator)) is not operator:
            message = f"'{schema.key}' has the same C++ signature as '{other.schema.key}'"
            fix = "C++ tells overloads apart by argument types alone, and takes a SymInt for an int"
        elif schema.root.endswith(_HEADER_SUFFIXES) and (owner := schema.root.rpartition("_")[0]) in roots:
            other = roots[owner]
            message, fix = f"the header of '{schema.key}' would overwrite one of '{owner}'", "rename one"
        else:
            sound.append(operator)
            continue
        if schema.root not in tainted:
            _report(operator, other, message, fix, diagnostics)
        tainted.add(schema.root)
    return sound


def _report(operator: Operator, other: Operator, message: str, fix: str, diagnostics: Diagnostics) -> None:
    diagnostics.error(operator.origin.name(), message, fix, (other.origin.name(), "the other is here"))


@cache
def _cpp_parameters(signature: Signature) -> str:
    return ",".join(map(_as_cpp_sees_it, signature.arguments))


@cache
def _as_cpp_sees_it(argument: Argument) -> str:
    return _erase(argument.type) + "&" * (argument.writes and argument.type.required.name != LIST)


def _erase(type: Type) -> str:
    size = type.size if type.core == "bool" else None
    return f"{type.name.replace('SymInt', 'int')}{size or ''}<{','.join(map(_erase, type.elements))}>"
