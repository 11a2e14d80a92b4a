"""Resolves what runs for each operator under each dispatch key."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from opforge.model.dispatch import META, NON_FUNCTIONAL
from opforge.model.groups import Group
from opforge.model.operator import Operator
from opforge.model.registration import Registration, Strategy
from opforge.releases.profiles import Release


def resolve_registrations(
    operators: Iterable[Operator], group_of: Mapping[str, Group], release: Release
) -> dict[str, list[Registration]]:
    by_key: defaultdict[str, list[Registration]] = defaultdict(list)
    for operator in operators:
        if operator.manual_kernel_registration:
            continue
        schema = operator.schema
        group = group_of.get(schema.qualified)
        found = {
            key: Registration(operator, Strategy.KERNEL, kernel, group)
            for key, kernel in operator.kernels.items()
        }
        if group and group.out.structured:
            for key, kernel in group.out.kernels.items():
                if key in release.structured_keys:
                    found[key] = Registration(operator, Strategy.STRUCTURED, kernel, group)
            if META not in found or not release.meta_kernel_overrides_structured:
                found[META] = Registration(operator, Strategy.SHAPES_ONLY, None, group)
            if operator is not group.out:
                found[NON_FUNCTIONAL] = Registration(operator, Strategy.VIA_OUT_OPERATOR, None, group)
        elif schema.kind == "inplace" and len(schema.returns) == 1 and not operator.has_composite_kernel:
            receiver = schema.signature.receiver
            if receiver and schema.signature.returned_argument(schema.returns[0]) is receiver:
                found.setdefault(META, Registration(operator, Strategy.UNCHANGED_META, None, group))
        for key, registration in found.items():
            by_key[key].append(registration)
    return dict(by_key)


def selects_backend(operator: Operator) -> bool:
    """`new_*` and `*_like` take their backend from a tensor, and read the options themselves."""
    schema = operator.schema
    return bool(schema.signature.options) and not (
        schema.stem.startswith("new_") or schema.stem.endswith("_like")
    )
