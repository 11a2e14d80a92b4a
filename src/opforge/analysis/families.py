"""Finds the operators that compute the same thing, from their schemas alone."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache

from opforge.analysis.aliasing_checks import convention_fault
from opforge.diagnostics import Diagnostics
from opforge.model.groups import Group, unreturned_writes
from opforge.model.operator import Operator, Quirk
from opforge.model.schema import ATEN, Kind, Signature
from opforge.model.types import Argument, Type, make_argument, without_alias

# The variants that were found, of which a functional and an out one make a group.
Family = dict[Kind, Operator]

Essence = tuple[tuple[Argument, ...], tuple[Type, ...]]


@cache
def essence(signature: Signature) -> Essence:
    """What is left when the place of the results is set aside: the inputs, and the types that come out."""
    inputs = signature.inputs
    if signature.options:
        inputs = tuple(argument for argument in inputs if argument not in signature.options)
    results = [result.type for result in signature.returns]
    if signature.mutated:
        results += [argument.type for argument in unreturned_writes(signature)]
    return tuple(map(without_alias, inputs)), tuple(results)


def gather_families(
    operators: Iterable[Operator], tainted: set[str], diagnostics: Diagnostics
) -> list[Family]:
    families: dict[object, Family] = {}
    for operator in operators:
        schema = operator.schema
        inputs, results = essence(schema.signature)
        if Quirk.GROUPS_WITHOUT_DEFAULTS in operator.quirks:
            inputs = tuple(make_argument(argument.name, argument.type) for argument in inputs)
        identity: object = schema.namespace, schema.root, schema.stem[-2:] == "__", inputs, results
        if schema.namespace != ATEN and convention_fault(operator):
            identity = schema.qualified
        other = families.setdefault(identity, {}).setdefault(schema.kind, operator)
        if other is not operator:
            message = f"'{schema.key}' has the same arguments and results as '{other.schema.key}'"
            diagnostics.error(
                operator.origin.name(), message, related=(other.origin.name(), "the other is here")
            )
            tainted.add(schema.root)
    return list(families.values())


def form_groups(families: Iterable[Family], tainted: Collection[str]) -> list[Group]:
    return [
        Group(family["functional"], family["out"], family.get("inplace"), family.get("mutable"))
        for family in families
        if "out" in family and "functional" in family and family["out"].schema.root not in tainted
    ]
