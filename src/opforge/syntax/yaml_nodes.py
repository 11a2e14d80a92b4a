"""YAML as nodes that know their place, built from libyaml's events.

Scalars stay text: each reader knows which of its keys are booleans.
"""

from __future__ import annotations

from typing import Any, NoReturn

import yaml
from yaml.cyaml import CParser

from opforge.diagnostics import Diagnostics, Source, Span, fail
from opforge.syntax import limits


class Scalar:
    __slots__ = ("end", "start", "text")

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text = text
        self.start = start
        self.end = end


class Sequence:
    __slots__ = ("end", "items", "start")

    def __init__(self, items: list[Node], start: int, end: int) -> None:
        self.items = items
        self.start = start
        self.end = end


class Mapping:
    __slots__ = ("end", "items", "start")

    def __init__(self, items: dict[str, tuple[Scalar, Node]], start: int, end: int) -> None:
        self.items = items
        self.start = start
        self.end = end


Node = Scalar | Sequence | Mapping

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.text in _NULLS


def span_of(source: Source, node: Node) -> Span:
    return Span(source, node.start, node.end - node.start)


def parse_yaml(source: Source, diagnostics: Diagnostics) -> Node:
    """The file's one document. An empty file is a null."""
    try:
        return _Builder(source, diagnostics).document()
    except yaml.MarkedYAMLError as error:
        _explain(source, error)
    except yaml.reader.ReaderError as error:
        offset = len(source.text.encode()[: error.position].decode(errors="ignore"))
        fail(Span(source, offset), f"the character U+{error.character:04X} may not stand in YAML")


class _Builder:
    def __init__(self, source: Source, diagnostics: Diagnostics) -> None:
        self._source = source
        self._diagnostics = diagnostics
        self._next_event: Any = CParser(source.text).get_event
        # Each with the number of nodes that it stands for.
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._written = 0
        self._aliased = 0

    def document(self) -> Node:
        self._next_event()
        root: Node = Scalar("", 0, 0)
        while type(start := self._next_event()) is yaml.DocumentStartEvent:
            node = self._node(self._next_event(), 0)
            self._next_event()
            if is_null(root):
                root = node
            elif not is_null(node):
                fail(
                    Span(self._source, start.start_mark.index, 3),
                    "a second YAML document starts here",
                    "remove this '---'",
                )
        return root

    def _node(self, event: Any, depth: int) -> Node:
        kind = type(event)
        start = event.start_mark.index
        if kind is yaml.AliasEvent:
            return self._alias(event.anchor, Span(self._source, start, len(event.anchor) + 1))
        before = self._written + self._aliased
        self._written += 1
        node: Node
        if kind is yaml.ScalarEvent:
            node = Scalar(event.value, start, event.end_mark.index)
        elif depth == limits.NESTING:
            fail(Span(self._source, start), f"the YAML is nested deeper than the limit of {limits.NESTING}")
        elif kind is yaml.MappingStartEvent:
            node = self._mapping(start, depth + 1)
        else:
            items = []
            while type(item := self._next_event()) is not yaml.SequenceEndEvent:
                items.append(self._node(item, depth + 1))
            node = Sequence(items, start, item.end_mark.index)
        if event.anchor:
            self._anchors[event.anchor] = node, self._written + self._aliased - before
        return node

    def _alias(self, anchor: str, span: Span) -> Node:
        if anchor not in self._anchors:
            fail(span, f"the alias '*{anchor}' refers to no finished anchor above it")
        node, size = self._anchors[anchor]
        self._aliased += size
        if self._aliased > limits.ALIAS_NODES:
            fail(span, f"aliases expand to more than the limit of {limits.ALIAS_NODES:,} nodes")
        return node

    def _mapping(self, start: int, depth: int) -> Mapping:
        items: dict[str, tuple[Scalar, Node]] = {}
        while type(event := self._next_event()) is not yaml.MappingEndEvent:
            key = self._node(event, depth)
            value = self._node(self._next_event(), depth)
            if not isinstance(key, Scalar):
                self._diagnostics.error(span_of(self._source, key), "a key must be plain text")
            elif key.text in items:
                self._repeated(key, items[key.text][0], is_first_key=key.text == next(iter(items)))
            else:
                items[key.text] = key, value
        if "<<" in items:
            self._merge(items)
        return Mapping(items, start, event.end_mark.index)

    def _repeated(self, key: Scalar, first: Scalar, *, is_first_key: bool) -> None:
        self._diagnostics.error(
            span_of(self._source, key),
            f"the key '{key.text}' is repeated",
            "if a new entry starts here, put '- ' before it" if is_first_key else None,
            (span_of(self._source, first), "it is first given here"),
        )

    def _merge(self, items: dict[str, tuple[Scalar, Node]]) -> None:
        _, merged = items.pop("<<")
        for other in merged.items if isinstance(merged, Sequence) else [merged]:
            if isinstance(other, Mapping):
                items.update({key: item for key, item in other.items.items() if key not in items})
            else:
                self._diagnostics.error(span_of(self._source, other), "'<<' can only merge mappings")


def _explain(source: Source, error: yaml.MarkedYAMLError) -> NoReturn:
    """libyaml describes its own state; this says what the user did."""
    mark = error.problem_mark or error.context_mark
    span = Span(source, min(mark.index, len(source.text)) if mark else 0)
    problem = error.problem or ""
    if source.text.startswith("\t", span.offset):
        fail(span, "a tab cannot indent YAML", "use spaces")
    if problem.startswith(("did not find expected key", "did not find expected '-'")):
        fail(
            span, "the indentation of this line matches nothing above it", "line it up with its entry's keys"
        )
    if problem.startswith("mapping values are not allowed"):
        fail(span, "a key cannot start here", "check this line's indentation, and the ':' of the line above")
    fail(span, f"invalid YAML: {problem} {error.context or ''}".strip())
