"""Reads the operator lists of the AOTInductor shim from `fallback_ops.py`, without running it."""

from __future__ import annotations

import ast
import re
from typing import Any

from opforge.diagnostics import Source, Span, fail
from opforge.model.configuration import ShimLists, ShimVersion

_LISTS = ("inductor_fallback_ops", "aten_shimified_ops")


def read_shim_lists(source: Source) -> ShimLists:
    try:
        module = ast.parse(source.text)
    except (SyntaxError, ValueError, RecursionError) as error:
        line, column = getattr(error, "lineno", None) or 1, getattr(error, "offset", None) or 1
        fail(_span(source, line, column - 1), f"invalid Python: {error.args[0]}")
    lists: dict[str, dict[str, list[ShimVersion]]] = {name: {} for name in _LISTS}
    for statement in module.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            if isinstance(target, ast.Name) and target.id in lists:
                lists[target.id] = _read_list(source, target.id, statement.value)
    return ShimLists(*lists.values())


def _span(source: Source, line: int, column: int) -> Span:
    return Span(source, source.line_offsets[min(line, len(source.lines)) - 1] + max(column, 0))


def _read_list(source: Source, name: str, node: ast.expr) -> dict[str, list[ShimVersion]]:
    """The oldest releases have a set of names, and later ones a dictionary of their versions."""
    entries: list[tuple[ast.expr | None, ast.expr]]
    if isinstance(node, ast.Set):
        entries = [(key, ast.Dict([], [])) for key in node.elts]
    elif isinstance(node, ast.Dict):
        entries = list(zip(node.keys, node.values))
    else:
        fail(_span(source, node.lineno, node.col_offset), f"'{name}' must be a dictionary literal")
    found = {}
    for key, value in entries:
        try:
            found[str(ast.literal_eval(key or ast.Name("")))] = _versions(ast.literal_eval(value))
        except (ValueError, TypeError, AttributeError):
            place = key or value
            example = '"aten.add.Tensor": {"v2": {"new_args": ["alpha"], "since": "TORCH_VERSION_2_13_0"}}'
            fail(
                _span(source, place.lineno, place.col_offset),
                f"this entry of '{name}' is malformed",
                f"write it like {example}",
            )
    return found


def _versions(entry: dict[str, Any]) -> list[ShimVersion]:
    """Newest first. Raises ValueError for a malformed entry."""
    changes = {1: {"since": entry.get("since")}}
    for label, change in entry.items():
        if label != "since":
            if not re.fullmatch(r"v([2-9]|[1-9]\d+)", label):
                raise ValueError(label)
            changes[int(label[1:])] = {"new_args": change} if isinstance(change, list) else change
    versions, omitted = [], frozenset[str]()
    for number in sorted(changes, reverse=True):
        since = changes[number].get("since")
        if since is not None and not re.fullmatch(r"TORCH_VERSION(_\d+){3}", since):
            raise ValueError(since)
        versions.append(ShimVersion(number, omitted, since))
        omitted |= set(changes[number].get("new_args") or ())
    return versions
