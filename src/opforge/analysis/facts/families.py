"""Finds the operators that compute the same thing, from their schemas alone."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache
from itertools import zip_longest

from opforge.analysis.checks.aliasing import convention_fault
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


def difference_between(operator: Operator, out: Operator) -> str:
    """Why the two are not variants of one another."""
    (inputs, results), (out_inputs, out_results) = (
        essence(operator.schema.signature),
        essence(out.schema.signature),
    )
    for own, other in zip_longest(inputs, out_inputs):
        if own is None or other is None:
            return f"only one of them takes '{own or other}'"
        if own.text != other.text:
            return f"'{own}' stands against '{other}'"
        if own is not other:
            return f"'{own.name}' is keyword-only in just one of them"
    if results != out_results:
        return (
            f"the results are ({', '.join(map(str, results))}) against ({', '.join(map(str, out_results))})"
        )
    return "variants must share their name"


def gather_families(
    operators: Iterable[Operator], doubtful: set[str], tainted: set[str], diagnostics: Diagnostics
) -> tuple[list[Family], list[Operator]]:
    """The families, and the operators that have a place in one."""
    families: dict[object, Family] = {}
    distinct = []
    for operator in operators:
        schema = operator.schema
        inputs, results = essence(schema.signature)
        if operator.quirks and Quirk.GROUPS_WITHOUT_DEFAULTS in operator.quirks:
            inputs = tuple(make_argument(argument.name, argument.type) for argument in inputs)
        identity: object = schema.namespace, schema.root, schema.stem[-2:] == "__", inputs, results
        if schema.namespace != ATEN and convention_fault(operator):
            identity = schema.qualified
        other = families.setdefault(identity, {}).setdefault(schema.kind, operator)
        if other is not operator:
            message = f"'{schema.key}' has the same arguments and results as '{other.schema.key}'"
            there = other.origin.name(), "the other is here"
            diagnostics.error(operator.origin.name(), message, related=there)
            doubtful.add(schema.qualified)
            tainted.add(schema.root)
        else:
            distinct.append(operator)
    return list(families.values()), distinct


def form_groups(families: Iterable[Family], tainted: Collection[str]) -> list[Group]:
    return [
        Group(family["functional"], family["out"], family.get("inplace"), family.get("mutable"))
        for family in families
        if "out" in family and "functional" in family and family["out"].schema.root not in tainted
    ]
