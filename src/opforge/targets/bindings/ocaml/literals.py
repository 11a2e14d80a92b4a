"""A schema's defaults as OCaml expressions."""

from __future__ import annotations

import codecs

from opforge.lowering.c.abi import CValue
from opforge.model.literals import list_items

_CONSTRUCTORS = {
    "dtype": {"long": "Dtype.Int64", "float": "Dtype.Float32", "complex": "Dtype.Complex64"},
    "layout": {"strided": "Layout.Strided"},
    "memory_format": {"contiguous_format": "Memory_format.Contiguous"},
    "reduction": {"Mean": "Reduction.Mean"},
    "int": {"Mean": "1"},
}
_INT_LIMIT = 2**62
_ESCAPES = {code: f"\\{code:03}" for code in (*range(32), *range(127, 256))}
_ESCAPES |= {ord(letter): f"\\{letter}" for letter in '"\\'}


def string_literal(data: bytes) -> str:
    return f'"{data.decode("latin-1").translate(_ESCAPES)}"'


def default_expression(parameter: CValue) -> str | None:
    """None if the default is None, or there is none."""
    literal, type = parameter.source.default, parameter.type
    if literal is None or literal == "None":
        return None
    if not type.is_list:
        return _single(literal, type.element)
    size = parameter.source.type.required.size or 1
    items = list_items(literal) if literal.startswith("[") else [literal] * size
    return f"[{'; '.join([_single(item, type.element) for item in items])}]"


def _single(literal: str, element: str) -> str:
    if constructor := _CONSTRUCTORS.get(element, {}).get(literal):
        return constructor
    if element == "string":
        return string_literal(codecs.decode(literal[1:-1].encode(), "unicode_escape").encode("latin-1"))
    if element == "scalar":
        kind = "bool" if literal.isalpha() else "int" if literal.lstrip("-").isdigit() else "float"
        value = _single(literal, kind)
        return f"Scalar.{kind.capitalize()} {f'({value})' if value[0] == '-' else value}"
    if element == "int":
        # Such a default means "no limit", and OCaml's integers have 63 bits.
        return str(max(-_INT_LIMIT, min(int(literal), _INT_LIMIT - 1)))
    if element == "float":
        return repr(float(literal)).replace("inf", "1e999")
    return {"True": "true", "False": "false"}.get(literal, literal)
