"""A schema's defaults as C++ expressions."""

from __future__ import annotations

import re

from opforge.model.literals import ENUM_VALUES, list_items
from opforge.model.types import LIST, OPTIONAL, OPTIONAL_TENSOR, Type

_ENUM_PREFIXES = {"ScalarType": "at::k", "Layout": "at::k", "MemoryFormat": "c10::MemoryFormat::"}
_REQUOTED = {"\\'": "'", '"': '\\"'}


def default_expression(literal: str, type: Type, symint: bool) -> str:
    if literal == "None":
        return "{}" if type is OPTIONAL_TENSOR else "::std::nullopt"
    if type.name == OPTIONAL:
        return default_expression(literal, type.element, symint)
    if type.name == LIST:
        if literal.startswith("["):
            items = [default_expression(item, type.element, symint) for item in list_items(literal)]
            return f"{{{','.join(items)}}}"
        return f"c10::SymInt({literal})" if symint and type.has_symint else literal
    if literal.startswith("'"):
        return '"' + re.sub(r'\\.|"', lambda match: _REQUOTED.get(match[0], match[0]), literal[1:-1]) + '"'
    if enumerator := ENUM_VALUES.get(type.name, {}).get(literal):
        return _ENUM_PREFIXES.get(type.name, "at::Reduction::") + enumerator
    return literal.lower() if literal in ("True", "False") else literal
