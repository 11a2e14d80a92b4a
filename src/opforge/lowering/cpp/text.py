"""Small pieces of C++ text that every target needs."""

from __future__ import annotations

from opforge.model.literals import printable
from opforge.model.schema import Schema


def string_literal(text: str) -> str:
    # `??` could start a trigraph.
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("??", "?\\077")
    return f'"{printable(escaped)}"'


def schema_comment(schema: Schema) -> str:
    return f"// {schema.namespace}::{schema.text}\n"


def comma_list(*parts: str) -> str:
    return ", ".join(filter(None, parts))
