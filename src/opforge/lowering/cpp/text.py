"""Small pieces of C++ text that every target needs."""

from __future__ import annotations

from collections.abc import Iterable

from opforge.model.schema import Schema

_ESCAPES = {code: f"\\{code:03o}" for code in (*range(32), 127)} | {ord("\\"): "\\\\", ord('"'): '\\"'}


def string_literal(text: str) -> str:
    if '"' in text or "\\" in text or not text.isprintable():
        text = text.translate(_ESCAPES)
    return f'"{text}"'


def schema_comment(schema: Schema) -> str:
    return f"// {schema.namespace}::{schema.text}\n"


def namespace(name: str, body: str) -> str:
    return f"namespace {name} {{\n\n{body.rstrip()}\n\n}} // namespace {name}\n"


def includes(headers: Iterable[str]) -> str:
    return "\n".join([f"#include <{header}>" for header in sorted(set(headers))])


def function(head: str, statements: Iterable[str]) -> str:
    body = "\n".join(statements).replace("\n", "\n  ")
    return f"{head} {{\n  {body}\n}}\n"


def comma_list(*parts: str) -> str:
    return ", ".join(filter(None, parts))
