"""Reads tags.yaml."""

from __future__ import annotations

from opforge.diagnostics import Diagnostics, Source
from opforge.syntax.values import ValueReader
from opforge.syntax.yaml_nodes import parse_yaml


def read_tags(source: Source, diagnostics: Diagnostics) -> tuple[str, ...]:
    reader = ValueReader(source, diagnostics)
    tags = set()
    for entry in reader.entries(parse_yaml(source, diagnostics), "tag"):
        node = entry.items["tag"][1]
        tag = reader.text("tag", node)
        if not (tag.isidentifier() and tag.isascii()):
            reader.error(node, f"the tag '{tag}' is not a C++ identifier")
        elif "desc" not in entry.items:
            reader.error(node, f"the tag '{tag}' has no 'desc' to say what it means")
        tags.add(tag)
    return tuple(sorted(tags))
