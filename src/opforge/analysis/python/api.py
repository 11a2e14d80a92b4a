"""Chooses the operators that Python sees, and pairs them into signatures."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from opforge.analysis.python import checks
from opforge.analysis.python.deprecated import callees
from opforge.diagnostics import Diagnostics
from opforge.lowering.python.overloads import (
    FUNCTIONS,
    METHODS,
    SUBMODULES,
    Binding,
    Overload,
    PythonApi,
    Variant,
    namespaces_of,
)
from opforge.lowering.python.signatures import python_parameters
from opforge.model.deprecated import Deprecated
from opforge.model.model import Model
from opforge.model.operator import Operator
from opforge.model.operator_lists import OperatorList, OperatorLists
from opforge.model.schema import Signature
from opforge.releases.profiles import Release


def python_api(
    model: Model,
    release: Release,
    lists: OperatorLists,
    deprecated: Sequence[Deprecated],
    diagnostics: Diagnostics,
) -> PythonApi:
    operators = list(_exposed(model, lists, diagnostics))
    grouped: dict[str, dict[str, list[Variant]]] = {
        namespace: {} for namespace in (FUNCTIONS, METHODS, *(f"torch.{name}" for name in SUBMODULES))
    }
    faulty: set[str] = set()
    reached: list[tuple[Operator, Deprecated | None]] = [(operator, None) for operator in operators]
    for operator, entry in reached + list(callees(deprecated, operators, diagnostics)):
        schema = entry.schema if entry else operator.schema
        inherits, has_options = _options(schema.cpp_name, schema.signature, operator.category_override)
        for namespace in namespaces_of(operator):
            parameters = python_parameters(
                schema.signature, namespace == METHODS, has_options, release.string_view
            )
            variant = Variant(operator, parameters, inherits, entry)
            if not checks.can_be_bound(variant, diagnostics):
                faulty.add(operator.schema.stem)
            grouped[namespace].setdefault(operator.schema.stem, []).append(variant)
    bindings = {
        namespace: {
            name: _binding(name, variants, lists, diagnostics)
            for name, variants in by_name.items()
            if name not in faulty
        }
        for namespace, by_name in grouped.items()
    }
    return PythonApi(operators, bindings, checks.named_results(operators, diagnostics))


def _exposed(model: Model, lists: OperatorLists, diagnostics: Diagnostics) -> Iterator[Operator]:
    is_skipped = _matcher(lists.skip_python_bindings, diagnostics)
    for operator in model.operators:
        schema = operator.schema
        # Generated variants are slow. The copies of views were public before they were generated.
        if "generated" in operator.tags and "view_copy" not in operator.tags:
            continue
        if not is_skipped(schema.cpp_name) and schema.text not in lists.skip_python_bindings_signatures:
            yield operator


def _matcher(patterns: OperatorList, diagnostics: Diagnostics) -> Callable[[str], bool]:
    expressions = {f"^{text}$": listed.span for text, listed in patterns.items() if not text.isidentifier()}
    try:
        compiled = [re.compile("|".join(expressions) or "$.")]
    except re.error:
        compiled = []
        for text, span in expressions.items():
            try:
                compiled.append(re.compile(text))
            except re.error as fault:
                diagnostics.error(span, f"'{text[1:-1]}' is not a regular expression: {fault.msg}")
    return cache(lambda name: name in patterns or any(pattern.match(name) for pattern in compiled))


def _options(name: str, signature: Signature, category: str | None) -> tuple[bool, bool]:
    """Whether its options default to those of a tensor, and whether Python gives it options at all."""
    inherits = category in ("new", "like") or name.startswith("new_") or name.endswith("_like")
    creates = category == "factory" or (
        len(signature.tensors) <= len(signature.outs)
        and not any(argument.type.has_tensor for argument in signature.inputs)
        and _returns_tensors(signature)
    )
    return inherits, (inherits or creates) and category != "dummy"


@cache
def _returns_tensors(signature: Signature) -> bool:
    return any(result.type.has_tensor for result in signature.returns)


@cache
def _is_traceable(signature: Signature) -> bool:
    return _returns_tensors(signature) and all(a.type.text != "Storage" for a in signature.arguments)


def _binding(name: str, variants: list[Variant], lists: OperatorLists, diagnostics: Diagnostics) -> Binding:
    bases: dict[str, Variant] = {}
    outs: dict[str, Variant] = {}
    is_traceable = variants[0].operator.schema.root not in lists.dont_record_trace
    for variant in variants:
        signature = variant.operator.schema.signature
        is_traceable = is_traceable and _is_traceable(signature)
        key = variant.spelled(variant.parameters.text_without_out)
        first = (outs if signature.outs else bases).setdefault(key, variant)
        if first is not variant:
            checks.report_twin(variant, first, key, diagnostics)
    overloads = []
    for key, base in bases.items():
        out = outs.pop(key, None)
        overloads.append(Overload(out.spelled(out.parameters.text) if out else key, base, out))
    for key, out in outs.items():
        checks.report_lone_out(out, key, bases, diagnostics)
    return Binding(name, overloads, is_traceable)
