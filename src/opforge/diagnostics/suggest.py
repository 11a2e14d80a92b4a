"""The nearest known word to a misspelt one."""

from __future__ import annotations

from collections.abc import Iterable


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in sorted(known)}
    matches = get_close_matches(word.lower(), by_lower_case, n=1)
    return f"did you mean '{by_lower_case[matches[0]]}'?" if matches else None
