"""Reading YAML nodes as the booleans, words and lists that our formats expect."""

from __future__ import annotations

from collections.abc import Collection

from opforge.diagnostics import Diagnostics, Source, Span, did_you_mean
from opforge.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence, is_null, span_of

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class ValueReader:
    """A faulty value is reported, and read as an empty one."""

    def __init__(self, source: Source, diagnostics: Diagnostics) -> None:
        self.source = source
        self.diagnostics = diagnostics

    def span(self, node: Node) -> Span:
        return span_of(self.source, node)

    def error(self, node: Node, message: str, help: str | None = None) -> None:
        self.diagnostics.error(self.span(node), message, help)

    def boolean(self, key: str, node: Node) -> bool:
        text = node.text if isinstance(node, Scalar) else None
        value = _BOOLEANS.get(text.lower()) if text else None
        if value is None:
            found = f", not '{text}'" if text else ""
            self.error(
                node, f"'{key}' must be True or False{found}", did_you_mean(text or "", ["True", "False"])
            )
        return bool(value)

    def text(self, key: str, node: Node) -> str:
        if isinstance(node, Scalar):
            return node.text.strip()
        self.error(node, f"'{key}' must be text, not a {'list' if isinstance(node, Sequence) else 'mapping'}")
        return ""

    def scalars(self, key: str, node: Node) -> list[Scalar]:
        """A list of texts, or one text alone."""
        items = node.items if isinstance(node, Sequence) else [node]
        return [
            item for item in items if self.text(key, item) and isinstance(item, Scalar) and not is_null(item)
        ]

    def words(self, key: str, node: Node) -> list[str]:
        """`a, b` or `[a, b]`."""
        return [word for item in self.scalars(key, node) for word in split_words(item.text)]

    def mapping(self, key: str, node: Node, example: str) -> dict[str, tuple[Scalar, Node]]:
        if isinstance(node, Mapping):
            return node.items
        if not is_null(node):
            unspaced = isinstance(node, Scalar) and ":" in node.text
            help = "put a space after the ':'" if unspaced else None
            self.error(node, f"'{key}' must be a mapping, such as '{example}'", help)
        return {}

    def entries(self, node: Node, first_key: str) -> list[Mapping]:
        """The mappings of a file that is one list, each of which has `first_key`."""
        if not isinstance(node, Sequence):
            if not is_null(node):
                self.error(node, "the file must be a list of entries", f"start each with '- {first_key}:'")
            return []
        entries = []
        for item in node.items:
            if isinstance(item, Mapping) and first_key in item.items:
                entries.append(item)
            elif not is_null(item):
                self.error(item, f"this entry has no '{first_key}' key", f"start it with '- {first_key}: '")
        return entries

    def unknown_key(self, key: Scalar, known: Collection[str]) -> None:
        self.error(key, f"unknown key '{key.text}'", did_you_mean(key.text, known))


def split_words(text: str) -> list[str]:
    return [word for part in text.split(",") if (word := part.strip())]
