"""Checks of one entry's keys, against each other and against its schema."""

from __future__ import annotations

import re

from opforge.analysis.implied import quirks_of
from opforge.analysis.keywords import CPP_KEYWORDS
from opforge.analysis.structured_checks import check_structured_keys
from opforge.diagnostics import Diagnostics, did_you_mean
from opforge.model.dispatch import BACKEND_OF_KEY, COMPOSITE_KEYS, IMPLICIT_NESTED, NON_FUNCTIONAL
from opforge.model.operator import Operator, Quirk
from opforge.model.schema import ATEN
from opforge.model.types import TENSOR
from opforge.releases.profiles import RELEASES, Release

_SEEDED = "nondeterministic_seeded"
_DRAWS_RANDOM_NUMBERS = re.compile(r"(^|_)rand|dropout")


def check_entry(operator: Operator, tags: frozenset[str], release: Release, diagnostics: Diagnostics) -> None:
    origin = operator.origin
    for tag in operator.tags - tags:
        diagnostics.error(origin.value("tags", tag), f"unknown tag '{tag}'", did_you_mean(tag, tags))
    if operator.is_method:
        _check_method(operator, diagnostics)
    if operator.kernels:
        _check_kernels(operator, release, diagnostics)
    for name in operator.cpp_no_default_args:
        defaulted = [argument.name for argument in operator.schema.arguments if argument.default is not None]
        if name not in defaulted:
            message = f"'{name}' is not an argument with a default"
            diagnostics.error(
                origin.value("cpp_no_default_args", name), message, did_you_mean(name, defaulted)
            )
    if operator.use_const_ref_for_mutable_tensors and operator.schema.signature.outs:
        key = "use_const_ref_for_mutable_tensors"
        diagnostics.error(origin.key(key), f"an out operator cannot set '{key}'")
    if (
        operator.is_structured
        or operator.structured_inherits
        or operator.precomputed
        or operator.ufunc_inner_loop
    ):
        check_structured_keys(operator, release, diagnostics)
    if operator.schema.namespace == ATEN:
        _check_conventions(operator, tags, release, diagnostics)


def _check_method(operator: Operator, diagnostics: Diagnostics) -> None:
    signature = operator.schema.signature
    if signature.outs:
        message, fix = "an out operator cannot be a method", "remove 'variants'"
    elif signature.receiver is None or signature.receiver.type is not TENSOR:
        message, fix = "a method needs a positional argument 'Tensor self'", None
    elif operator.python_module:
        message, fix = f"a method cannot be in the python_module '{operator.python_module}'", None
    else:
        return
    diagnostics.error(operator.origin.value("variants", "method"), message, fix)


def _check_kernels(operator: Operator, release: Release, diagnostics: Diagnostics) -> None:
    origin = operator.origin
    if operator.manual_kernel_registration:
        diagnostics.error(origin.key("dispatch"), "'manual_kernel_registration' leaves no use for 'dispatch'")
    composites = []
    for key, kernel in operator.kernels.items():
        if key in COMPOSITE_KEYS:
            composites.append(key)
        elif key not in release.dispatch_keys:
            diagnostics.error(origin.value("dispatch", key), *_unknown_key(key, release))
        if kernel.name in CPP_KEYWORDS:
            diagnostics.error(
                origin.value("dispatch", kernel.name), f"the kernel name '{kernel.name}' is a C++ keyword"
            )
        elif "_symint" in kernel.name and not operator.schema.signature.has_symint:
            message = f"the name '{kernel.name}' says that it takes a SymInt, but the schema has none"
            diagnostics.error(origin.value("dispatch", kernel.name), message)
    if len(composites) > 1 and (
        len(composites) > 2 or IMPLICIT_NESTED not in composites or NON_FUNCTIONAL in composites
    ):
        first, second = composites[0], composites[-1]
        diagnostics.error(
            origin.value("dispatch", second),
            f"an operator cannot have both a {first} and a {second} kernel",
            "keep the implicit one if autograd should see the operators that the kernel calls",
            (origin.value("dispatch", first), "the other is here"),
        )


def _unknown_key(key: str, release: Release) -> tuple[str, str | None]:
    if later := next((other for other in RELEASES if key in other.dispatch_keys), None):
        message = f"PyTorch {release.name} has no dispatch key '{key}'; it came with {later.name}"
        return message, "name the file's release with --release"
    if key in BACKEND_OF_KEY:
        return (
            f"PyTorch {release.name} generates no kernels for '{key}'",
            "register them with 'opforge backend'",
        )
    return f"unknown dispatch key '{key}'", did_you_mean(key, release.dispatch_keys)


def _check_conventions(
    operator: Operator, tags: frozenset[str], release: Release, diagnostics: Diagnostics
) -> None:
    schema, origin = operator.schema, operator.origin
    if operator.device_check and schema.stem.startswith("_foreach"):
        message = f"'{schema.key}' falls back to a slow path on mixed devices, so it must not check them"
        diagnostics.error(origin.name(), message, "add 'device_check: NoCheck'")
    if _SEEDED not in operator.tags and _SEEDED in tags and _looks_random(operator, release):
        diagnostics.error(origin.name(), f"'{schema.key}' draws random numbers", f"add 'tags: {_SEEDED}'")
    if not operator.kernels and not operator.is_structured and not origin.has("dispatch"):
        is_factory = schema.signature.options and not schema.signature.tensors
        if is_factory or schema.stem.startswith("new_") or schema.stem.endswith("_like"):
            diagnostics.error(
                origin.name(),
                f"the factory '{schema.key}' needs a 'dispatch' section, or tracing would decompose it",
                f"add 'CompositeExplicitAutograd: {schema.stem}' under 'dispatch:'",
            )


def _looks_random(operator: Operator, release: Release) -> bool:
    schema = operator.schema
    if "Generator" in schema.text:
        return any(argument.type.core == "Generator" for argument in schema.arguments)
    if ("rand" not in schema.stem and "dropout" not in schema.text) or "backward" in schema.key:
        return False
    names = [schema.stem, *(argument.name for argument in schema.arguments if "dropout" in argument.name)]
    return any(map(_DRAWS_RANDOM_NUMBERS.search, names)) and Quirk.NOT_RANDOM not in quirks_of(
        schema, release
    )
