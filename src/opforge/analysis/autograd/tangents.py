"""Resolves the formulas of forward mode."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate

from opforge.model.derivatives import ORIGINAL_SELF, Expression, Gradient, Tangent, Use
from opforge.model.formulas import Formula, Rule
from opforge.model.operator import Operator
from opforge.model.result_names import result_names
from opforge.model.types import LIST


def resolve_tangent(
    name: str, operator: Operator, rule: Rule, gradients: Sequence[Gradient], is_foreach: bool
) -> Tangent:
    schema = operator.schema
    results = result_names(schema)
    with_gradient = {target for gradient in gradients for target in gradient.targets}
    # A list has no tangent of its own: the formula hands it to a function, which looks at each element.
    duals = [
        argument.name
        for argument in schema.arguments
        if argument.name in with_gradient and (is_foreach or argument.type.name != LIST)
    ]
    meanings: dict[str, Expression] = {result: (Use("result", result),) for result in results}
    meanings |= {argument.name: (Use("argument", argument.name),) for argument in schema.arguments}
    for dual in duals + [ORIGINAL_SELF] * (schema.kind == "inplace"):
        meanings[f"{dual}_p"] = (Use("primal", dual),)
        meanings[f"{dual}_t"] = (Use("tangent", dual),)
        meanings[f"{dual}_t_raw"] = (Use("raw_tangent", dual),)

    written = rule.formula
    if written.text == "auto_element_wise":
        # For such a function, the tangent is the conjugate of the gradient of the conjugate.
        written, (only,) = gradients[0].rule.formula, gradients[0].targets
        meanings |= {"grad": (Use("tangent", only), ".conj()"), only: (Use("primal", only),)}
        expression: Expression = ("(", *_resolve(written, meanings), ").conj()")
        triggers = [argument.name for argument in schema.signature.tensors]
    elif written.text == "auto_linear":
        expression, triggers = _linear(operator, with_gradient), duals
    else:
        if is_foreach and not re.search(r"\bresult\[", written.code):
            meanings["result"] = (Use("result", "result"), "[i]")
        expression = _resolve(written, meanings)
        triggers = [dual for dual in duals if {("tangent", dual), ("raw_tangent", dual)} & {*expression}]
    positions = tuple(_position(target, results) for target in rule.targets)
    in_place = schema.kind == "inplace"
    return Tangent(
        name, operator, rule, written, positions, expression, tuple(triggers), is_foreach, in_place
    )


def _position(target: str, results: list[str]) -> int:
    """A result that has a name also answers to `result0` and so on."""
    return results.index(target) if target in results else int(target.removeprefix("result") or 0)


def _resolve(formula: Formula, meanings: Mapping[str, Expression]) -> Expression:
    pieces: Expression = ()
    position = 0
    for name, start in formula.names:
        if name in meanings:
            pieces += formula.text[position:start], *meanings[name]
            position = start + len(name)
    return tuple(filter(None, (*pieces, formula.text[position:])))


def _linear(operator: Operator, with_gradient: Collection[str]) -> Expression:
    """The operator itself, applied to the tangents."""
    schema = operator.schema
    uses = [Use("tangent" if a.name in with_gradient else "argument", a.name) for a in schema.arguments]
    callee: Expression = (Use("operator", schema.key), "(")
    if not operator.is_function and not schema.signature.has_symint and uses[0].name == "self":
        callee = (uses.pop(0), f".{schema.stem}(")
    return (*callee, *[piece for use in uses for piece in (", ", use)][1:], ")")


def for_in_place_variant(tangent: Tangent) -> Tangent:
    """`self_t.mul(x)` becomes `self_t.mul_(x)` where there is a tangent to write to, which spares a copy."""
    head, *rest = expression = tangent.expression
    opening = f".{tangent.operator.schema.stem}("
    if head != ("tangent", "self") or tangent.uses("primal", "self") or not rest:
        return tangent
    text = "".join(piece if isinstance(piece, str) else "x" for piece in rest)
    depths = list(accumulate((character == "(") - (character == ")") for character in text))
    if not (text.startswith(opening) and depths[-1] == 0 and all(depths[len(opening) : -1])):
        return tangent
    raw, call = Use("raw_tangent", "self"), str(rest[0]).replace("(", "_(", 1)
    return tangent._replace(
        name=f"{tangent.name}_in_place",
        expression=(raw, ".defined() ? ", raw, call, *rest[1:], " : ", *expression),
        in_place=True,
    )
