"""Reads tags.yaml."""

from __future__ import annotations

from opforge.diagnostics import Diagnostics, Source
from opforge.model.keywords import cpp_objection
from opforge.syntax.values import ValueReader
from opforge.syntax.yaml_nodes import Scalar, is_null, parse_yaml


def read_tags(source: Source, diagnostics: Diagnostics) -> tuple[str, ...] | None:
    """None if an entry is unreadable: any tag could be that one."""
    reader, errors = ValueReader(source, diagnostics), diagnostics.error_count
    entries = reader.entries(parse_yaml(source, diagnostics, "tag"), "tag")
    is_complete = diagnostics.error_count == errors
    tags = set()
    for entry in entries:
        node = entry.items["tag"][1]
        tag = reader.text("tag", node)
        if not isinstance(node, Scalar):
            is_complete = False
        elif not (tag.isidentifier() and tag.isascii()):
            reader.error(node, f"the tag '{tag}' is not a C++ identifier")
        elif reason := cpp_objection(tag):
            reader.error(node, f"the tag '{tag}' is {reason}")
        elif "desc" not in entry.items or is_null(entry.items["desc"][1]):
            reader.error(node, f"the tag '{tag}' has no 'desc' to say what it means")
        tags.add(tag)
    return tuple(sorted(tags)) if is_complete else None
