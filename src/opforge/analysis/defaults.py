"""Whether a default fits its argument's type."""

from __future__ import annotations

import re

from opforge.model.literals import ENUM_VALUES, list_items
from opforge.model.types import LIST, OPTIONAL, Argument, Type

_INTEGER = re.compile(r"-?(0|[1-9]\d{0,18})")
_REAL = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_BOOLEAN = re.compile("True|False")
_STRING = re.compile(r"""(["'])([^\\]|\\["'\\abfnrtv]|\\[0-7]{3})*\1""")
_LITERALS = {
    "int": [_INTEGER],
    "SymInt": [_INTEGER],
    "DeviceIndex": [_INTEGER],
    "float": [_REAL],
    "SymFloat": [_REAL],
    "Scalar": [_REAL, _BOOLEAN],
    "bool": [_BOOLEAN],
    "SymBool": [_BOOLEAN],
    "str": [_STRING],
}


def default_fault(argument: Argument) -> tuple[str, str | None] | None:
    """The message and the fix, if the default does not fit."""
    default, type = argument.default, argument.type
    if default is None or _fits(default, type):
        return None
    message = f"the default {default} does not fit '{argument.name}', whose type is {type}"
    if default == "None":
        return message, f"only an optional argument may be None: write '{type}?'"
    if default.capitalize() in ("True", "False", "None") and _fits(default.capitalize(), type):
        return message, f"write {default.capitalize()}"
    if type.required.size and default.startswith("["):
        return message, f"give {type.required.size} values of type {type.required.element}"
    return message, None


def _fits(literal: str, type: Type) -> bool:
    if type.name == OPTIONAL:
        return literal == "None" or _fits(literal, type.element)
    if type.name != LIST:
        patterns = _LITERALS.get(type.name, [])
        return literal in ENUM_VALUES.get(type.name, ()) or any(p.fullmatch(literal) for p in patterns)
    if not literal.startswith("["):
        # One number stands for every place of a sized list.
        return (
            type.size is not None and type.element.name in ("int", "SymInt") and _fits(literal, type.element)
        )
    items = list_items(literal)
    # A size of 1 only says that one number may stand for the list.
    fits_size = type.size in (None, 1, len(items)) or not items
    return fits_size and all(_fits(item, type.element) for item in items)
