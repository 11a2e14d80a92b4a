"""The spans of an entry's parts, worked out when a message asks for one."""

from __future__ import annotations

import re
from functools import cached_property

from opforge.diagnostics import Source, Span
from opforge.syntax.schema_parser import Extent, Layout, layout_of
from opforge.syntax.yaml_nodes import Mapping, Node, Scalar, span_of


class EntryOrigin:
    def __init__(self, source: Source, entry: Mapping, func: Scalar) -> None:
        self._source = source
        self._items = entry.items
        self._func = func

    def has(self, key: str) -> bool:
        return key in self._items

    def key(self, key: str) -> Span:
        return span_of(self._source, self._items[key][0]) if key in self._items else self.name()

    def value(self, key: str, word: str | None = None) -> Span:
        return span_of_word(self._source, self._items[key][1], word) if key in self._items else self.name()

    def name(self) -> Span:
        return span_within(self._source, self._func, self._layout.name)

    def argument(self, index: int) -> Span:
        return span_within(self._source, self._func, self._layout.arguments[index])

    def result(self, index: int) -> Span:
        results = self._layout.results
        if index >= len(results):
            return span_within(self._source, self._func, (self._func.text.rindex("->"), len(self._func.text)))
        return span_within(self._source, self._func, results[index])

    @cached_property
    def _layout(self) -> Layout:
        return layout_of(self._func.text)


def span_of_word(source: Source, node: Node, word: str | None) -> Span:
    """Where the word first stands in a node, outside comments; failing that, the node."""
    if word:
        pattern = re.compile(rf"\s#.*|(?<![\w.])({re.escape(word)})(?![\w.])")
        for match in pattern.finditer(source.text, node.start, node.end):
            if match[1]:
                return Span(source, match.start(), len(word))
    return span_of(source, node)


def span_within(source: Source, scalar: Scalar, extent: Extent) -> Span:
    """Places a part of a scalar's value in the file, where the value may be quoted or folded."""
    start, end = extent
    if scalar.end - scalar.start == len(scalar.text):
        return Span(source, scalar.start + start, end - start)
    position = scalar.start
    for character in "".join(scalar.text[: start + 1].split()):
        found = source.text.find(character, position, scalar.end)
        if found < 0:
            return span_of(source, scalar)
        position = found + 1
    return Span(source, max(scalar.start, position - 1), end - start)
