"""Messages as a compiler prints them."""

from __future__ import annotations

from collections.abc import Iterable

from opforge.diagnostics.messages import Diagnostic
from opforge.diagnostics.source import Span

_WIDTH = 160


def render(diagnostics: Iterable[Diagnostic]) -> str:
    lines = []
    for diagnostic in diagnostics:
        lines.append(str(diagnostic))
        if isinstance(diagnostic.where, Span):
            lines += _excerpt(diagnostic.where)
        if diagnostic.related:
            span, label = diagnostic.related
            lines += [f"{span}: note: {label}", *_excerpt(span)]
        if diagnostic.help:
            lines.append(f"  help: {diagnostic.help}")
    return "".join(f"{line}\n" for line in lines)


def _excerpt(span: Span) -> list[str]:
    start = max(0, span.column - 1 - _WIDTH * 3 // 4)
    text = span.source.lines[span.line - 1][start : start + _WIDTH].replace("\t", " ")
    indent = span.column - 1 - start
    carets = "^" * max(1, min(span.length, len(text) - indent))
    return [f"{span.line:5} | {text}", f"      | {' ' * indent}{carets}"]
