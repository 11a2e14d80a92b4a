"""A tag that many entries use and the tags file lacks is one mistake, and likely in the tags file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from opforge.diagnostics import Diagnostics, Span, nearest
from opforge.diagnostics.folding import MANY
from opforge.model.operator import Operator


def reconcile_tags(
    declared: Mapping[str, Span], operators: Sequence[Operator], diagnostics: Diagnostics
) -> tuple[str, ...]:
    """The tags to check entries by, with those that are reported here."""
    uses = Counter(tag for operator in operators for tag in operator.tags)
    tags = set(declared)
    for tag, count in uses.items():
        if count >= MANY and tag not in declared and (twin := nearest(tag, declared)) and twin not in uses:
            tags.add(tag)
            for operator in operators:
                if tag in operator.tags:
                    diagnostics.error(
                        operator.origin.value("tags", tag),
                        f"unknown tag '{tag}'",
                        "correct the spelling in the tags file, or else in each entry",
                        (declared[twin], f"the tags file declares '{twin}', which no entry uses"),
                    )
    return tuple(sorted(tags))
