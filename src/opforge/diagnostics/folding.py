"""One cause gives one message."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from opforge.diagnostics.messages import Diagnostic
from opforge.diagnostics.source import Span

# So many messages in the same words have one cause, though none is given. Fewer may be chance.
MANY: Final = 5
_PLACES_SHOWN = 5


def fold(diagnostics: Iterable[Diagnostic]) -> Iterator[tuple[Diagnostic, str | None]]:
    """The first message of each cause, with a note that counts the rest and places a few."""
    keyed = [((each.severity, each.cause or (each.message, each.help)), each) for each in diagnostics]
    by_cause = defaultdict(list)
    for key, diagnostic in keyed:
        by_cause[key].append(diagnostic)
    for key, diagnostic in keyed:
        alike = by_cause[key]
        if len(alike) < (2 if diagnostic.cause else MANY):
            yield diagnostic, None
        elif diagnostic is alike[0]:
            yield diagnostic, _summary(alike)


def _summary(alike: Sequence[Diagnostic]) -> str:
    first, *rest = alike
    count = f"{len(alike):,} {first.severity}s have this cause"
    places = [_place(other, first) for other in rest[:_PLACES_SHOWN]]
    more = f" and {len(rest) - len(places):,} more" * (len(rest) > len(places))
    return f"{count}; see also {', '.join(places)}{more}"


def _place(diagnostic: Diagnostic, first: Diagnostic) -> str:
    where = diagnostic.where
    if isinstance(where, Span):
        is_same_file = isinstance(first.where, Span) and first.where.source is where.source
        return f"line {where.line}" if is_same_file else str(where)
    # Only their words tell apart the messages about one file, or about the command line.
    return where if where and where != first.where else f"({diagnostic.message})"
