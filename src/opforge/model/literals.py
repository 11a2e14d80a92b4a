"""The values that a schema's defaults may name."""

from __future__ import annotations

import re
from typing import Final

_REDUCTIONS = {"Mean": "Mean"}

# By type, each name that the runtime reads, with its C++ enumerator.
ENUM_VALUES: Final = {
    "int": _REDUCTIONS,
    "SymInt": _REDUCTIONS,
    "ScalarType": {"long": "Long", "float": "Float", "complex": "ComplexFloat"},
    "Layout": {"strided": "Strided"},
    "MemoryFormat": {"contiguous_format": "Contiguous"},
}

_LIST_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[][,]""")


def list_items(literal: str) -> list[str]:
    """`[1,[2,3]]` gives `1` and `[2,3]`."""
    items, depth, start = [], 0, 1
    for token in _LIST_TOKEN.finditer(literal):
        depth += (token[0] == "[") - (token[0] == "]")
        if (depth, token[0]) in ((1, ","), (0, "]")) and token.start() > start:
            items.append(literal[start : token.start()])
            start = token.end()
    return items
