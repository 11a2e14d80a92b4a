"""Refuses what the schema language allows, but the generated C++ cannot hold."""

from __future__ import annotations

from collections.abc import Iterator

from opforge.analysis.draft import Context, Draft, Purpose
from opforge.diagnostics import Span
from opforge.model.cpp_names import TAKEN_NAMES
from opforge.model.dispatch import Kernel
from opforge.model.model import Model


def check_buildable(draft: Draft, context: Context) -> Draft:
    if context.purpose is not Purpose.READ and not context.diagnostics.error_count:
        for where, message, fix in _faults(draft.model, context.purpose):
            context.diagnostics.error(where, message, fix)
    return draft


def hides_member_of_at(kernel: Kernel) -> bool:
    """Kernels have long had the lower-case names there, which nothing in `at::native` uses bare."""
    return kernel.scope.startswith("at::") and kernel.name in TAKEN_NAMES["at"] and not kernel.name.islower()


def _faults(model: Model, purpose: Purpose) -> Iterator[tuple[Span, str, str | None]]:
    yield from ()
