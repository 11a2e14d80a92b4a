"""Chooses operators by shell-style patterns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fnmatch import translate

from opforge.diagnostics import Diagnostics, did_you_mean, fail
from opforge.model.operator import Operator


def select_operators(
    operators: Sequence[Operator], patterns: Iterable[str], diagnostics: Diagnostics
) -> list[Operator]:
    """In the model's order. `add` takes every overload, `add.Tensor` one, and `abs.default` the unnamed one.

    Raises OpforgeError if any pattern matches nothing.
    """
    words = [word for pattern in patterns for word in re.findall(r"[^\s,]+", pattern)]
    if not words:
        fail(None, "the list of operators is empty")
    spellings = [_spellings(operator) for operator in operators]
    chosen: set[int] = set()
    for word in words:
        matches = re.compile(translate(word)).match
        found = [index for index, names in enumerate(spellings) if any(map(matches, names))]
        if not found:
            known = {name for names in spellings for name in names if ("::" in name) == ("::" in word)}
            diagnostics.error(None, f"no operator matches '{word}'", did_you_mean(word, known))
        chosen.update(found)
    diagnostics.raise_on_errors()
    return [operators[index] for index in sorted(chosen)]


def _spellings(operator: Operator) -> list[str]:
    schema = operator.schema
    names = schema.stem, f"{schema.stem}.{schema.overload_name or 'default'}"
    return [*names, *(f"{schema.namespace}::{name}" for name in names)]
