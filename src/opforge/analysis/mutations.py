"""Decides how functionalization replaces each operator that writes to its arguments."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from opforge.diagnostics import Diagnostics
from opforge.model.dispatch import IMPLICIT
from opforge.model.groups import Group, Mutation, result_indices
from opforge.model.operator import Operator, Quirk
from opforge.model.schema import ATEN
from opforge.model.types import Argument

_EXEMPT = {Quirk.STANDS_ALONE, Quirk.NOT_FUNCTIONALIZED, Quirk.FUNCTIONALIZED_BY_HAND}


def plan_mutations(
    operators: Sequence[Operator],
    groups: Sequence[Group],
    group_of: Mapping[str, Group],
    tainted: Collection[str],
    diagnostics: Diagnostics,
) -> list[Mutation]:
    for operator in operators:
        schema = operator.schema
        if schema.kind != "inplace" or schema.qualified in group_of or schema.namespace != ATEN:
            continue
        if not (
            IMPLICIT in operator.kernels
            or operator.is_view
            or operator.quirks & _EXEMPT
            or schema.root in tainted
        ):
            message = f"'{schema.key}' has no functional and out variants, so it cannot be functionalized"
            diagnostics.warning(operator.origin.name(), message, "declare them, or name them in 'autogen'")
    return [
        Mutation(member, group.functional, _updates(member), not by_hand and IMPLICIT not in member.kernels)
        for group in groups
        for by_hand in [any(member and Quirk.FUNCTIONALIZED_BY_HAND in member.quirks for member in group)]
        for member in group.members[1:]
    ]


def _updates(operator: Operator) -> tuple[tuple[Argument, int], ...]:
    signature = operator.schema.signature
    if operator.schema.namespace == ATEN:
        # PyTorch pairs them off in argument order. That is another order only for an out variant
        # that also writes to an input, where we keep its behaviour: see docs/gen.md.
        first = sum(not result.writes for result in signature.returns)
        return tuple((argument, index) for index, argument in enumerate(signature.mutated, first))
    return result_indices(signature)
