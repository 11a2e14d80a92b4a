"""Checks of structured operators: each entry by itself, then with its variants."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from opforge.diagnostics import Diagnostics, did_you_mean
from opforge.model.dispatch import COMPOSITE_KEYS, EXPLICIT, META, UFUNC_KEYS
from opforge.model.groups import Group
from opforge.model.operator import Operator
from opforge.model.types import ATEN_TYPES, SCALAR, TENSOR
from opforge.model.ufunc import DTYPE_SETS, LOOP_KINDS
from opforge.releases.profiles import Release

_UFUNC_TYPES = (TENSOR.text, SCALAR.text, "int", "float", "bool")


def check_structured_keys(operator: Operator, release: Release, diagnostics: Diagnostics) -> None:
    origin, schema = operator.origin, operator.schema
    if operator.structured and schema.kind != "out":
        fix = f"mark the out variant, and give this one 'structured_delegate: {schema.root}.out'"
        diagnostics.error(origin.key("structured"), "only an out operator can be 'structured'", fix)
    elif operator.structured_delegate is not None and schema.kind in ("out", "mutable"):
        message = "only a functional or an in-place operator can have a 'structured_delegate'"
        diagnostics.error(origin.key("structured_delegate"), message)
    elif operator.structured:
        _check_out(operator, diagnostics)
    else:
        for key in "structured_inherits", "precomputed", "ufunc_inner_loop":
            if origin.has(key):
                diagnostics.error(origin.key(key), f"'{key}' needs 'structured: True' on the same entry")
        for key in release.structured_keys.intersection(operator.kernels) if operator.is_structured else ():
            message = f"the {key} kernel would never run: '{operator.structured_delegate}' provides it"
            diagnostics.error(origin.value("dispatch", key), message, "remove it, or 'structured_delegate'")
    if not operator.is_structured:
        return
    if not operator.device_guard:
        diagnostics.error(origin.key("device_guard"), "a structured operator always has its 'device_guard'")
    if operator.manual_kernel_registration:
        key = "manual_kernel_registration"
        diagnostics.error(origin.key(key), f"a structured operator cannot have '{key}'")
    if schema.signature.options:
        span = operator.argument_span(schema.signature.options[0])
        diagnostics.error(span, "a structured operator cannot take dtype, layout, device and pin_memory")


def _check_out(operator: Operator, diagnostics: Diagnostics) -> None:
    origin, signature = operator.origin, operator.schema.signature
    for argument in signature.mutated:
        if argument.type is not TENSOR or argument not in signature.outs:
            message = (
                f"a structured operator can write only to Tensor out arguments, not to '{argument.name}'"
            )
            diagnostics.error(operator.argument_span(argument), message)
    for key in operator.kernels:
        if key == META or (key in COMPOSITE_KEYS and key != EXPLICIT):
            message = f"a structured operator takes no {key} kernel: its meta function serves"
            diagnostics.error(origin.value("dispatch", key), message)
    if operator.precomputed:
        names = [argument.name for argument in signature.inputs if argument is not signature.receiver]
        for name in operator.precomputed.replacements:
            if name not in names:
                message = f"'{name}' is not an argument that can be precomputed"
                diagnostics.error(origin.value("precomputed", name), message, did_you_mean(name, names))
        taken = {argument.name for argument in signature.arguments} - operator.precomputed.replacements.keys()
        for value in operator.precomputed.values:
            if value.name in taken or value.name == value.name.upper():
                message = f"the precomputed name '{value.name}' must be new, and not all capitals"
                diagnostics.error(origin.value("precomputed", value.name), message)
            elif value.type.core not in ATEN_TYPES:
                diagnostics.error(
                    origin.value("precomputed", value.type.core), f"a {value.type} cannot be precomputed"
                )
            taken.add(value.name)
    if operator.ufunc_inner_loop:
        _check_ufunc(operator, diagnostics)


def _check_ufunc(operator: Operator, diagnostics: Diagnostics) -> None:
    key, origin, loops = "ufunc_inner_loop", operator.origin, operator.ufunc_inner_loop or {}
    inputs = operator.schema.signature.inputs
    is_binary = sum(argument.type is TENSOR for argument in inputs) == 2
    for kind, loop in loops.items():
        if kind not in LOOP_KINDS:
            diagnostics.error(
                origin.value(key, kind), f"unknown loop '{kind}'", did_you_mean(kind, LOOP_KINDS)
            )
        elif kind.startswith("CUDAFunctorOn") and not is_binary:
            diagnostics.error(origin.value(key, kind), f"'{kind}' is for operators on two tensors")
        for dtype in loop.dtypes:
            if dtype not in DTYPE_SETS:
                diagnostics.error(
                    origin.value(key, dtype), f"unknown dtype '{dtype}'", did_you_mean(dtype, DTYPE_SETS)
                )
    if len({loops[kind].function for kind in ("Generic", "ScalarOnly") if kind in loops}) > 1:
        diagnostics.error(
            origin.value(key, "ScalarOnly"), "'Generic' and 'ScalarOnly' must name one function"
        )
    for backend in set(UFUNC_KEYS).intersection(operator.kernels):
        diagnostics.error(
            origin.value("dispatch", backend), f"'{key}' generates the {backend} kernel already"
        )
    for argument in inputs:
        if argument.type.text not in _UFUNC_TYPES:
            diagnostics.error(
                operator.argument_span(argument), f"a ufunc cannot take the {argument.type} '{argument.name}'"
            )


def check_structured(
    operators: Sequence[Operator],
    by_name: Mapping[str, Operator],
    group_of: Mapping[str, Group],
    tainted: Collection[str],
    diagnostics: Diagnostics,
) -> None:
    for operator in operators:
        if not (operator.structured or operator.structured_delegate) or operator.schema.root in tainted:
            continue
        group = group_of.get(operator.schema.qualified)
        if operator.structured_delegate:
            _check_delegate(operator, by_name, group, diagnostics)
        elif group:
            _check_delegators(group, diagnostics)
        elif not any(
            other.structured_delegate == operator.schema.key for other in _relatives(operator, by_name)
        ):
            message = (
                f"the structured '{operator.schema.key}' has no functional variant with the same arguments"
            )
            diagnostics.error(operator.origin.key("structured"), message)


def _relatives(operator: Operator, by_name: Mapping[str, Operator]) -> list[Operator]:
    """The overloads that an out operator's variants are usually named."""
    schema = operator.schema
    overload = schema.overload_name.removesuffix("out").removesuffix("_")
    stems = [f"{schema.namespace}::{schema.root}{suffix}" for suffix in ("", "_")]
    names = [stem + ending for stem in stems for ending in ("", ".Tensor", f".{overload}")]
    return [by_name[name] for name in names if name in by_name]


def _check_delegate(
    operator: Operator, by_name: Mapping[str, Operator], group: Group | None, diagnostics: Diagnostics
) -> None:
    name, schema = operator.structured_delegate or "", operator.schema
    delegate = by_name.get(f"{schema.namespace}::{name}")
    if group and group.out is delegate and group.out.structured:
        return
    span = operator.origin.value("structured_delegate")
    if delegate is None:
        fix = f"did you mean '{group.out.schema.key}'?" if group else None
        diagnostics.error(span, f"the delegate '{name}' is not declared", fix)
        return
    there = delegate.origin.name(), f"'{name}' is declared here"
    if not delegate.structured:
        diagnostics.error(
            span, f"the delegate '{name}' is not structured", "give it 'structured: True'", there
        )
    else:
        message = f"'{schema.key}' differs from its delegate '{name}'"
        fix = "they must agree in name, arguments, defaults and results, and have a functional variant"
        diagnostics.error(span, message, fix, there)


def _check_delegators(group: Group, diagnostics: Diagnostics) -> None:
    name = group.out.schema.key
    for member in group.members:
        if not member.is_structured:
            message = (
                f"'{member.schema.key}' is a variant of the structured '{name}', so it must delegate to it"
            )
            there = group.out.origin.key("structured"), "it is made structured here"
            diagnostics.error(member.origin.name(), message, f"add 'structured_delegate: {name}'", there)
