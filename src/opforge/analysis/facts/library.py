"""Turns the model of a file into a library: its own C++ homes, and what each operator needs beside its kernels."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from itertools import takewhile

from opforge.analysis.checks.library import (
    check_library,
    is_inplace_form,
    is_out_form,
    is_shapeless,
    is_view_of_argument,
    warn_of_untraceable_aliasing,
)
from opforge.diagnostics import Diagnostics
from opforge.model.cpp_names import namespace_name
from opforge.model.dispatch import EXPLICIT, IMPLICIT, IMPLICIT_NESTED, META, NON_FUNCTIONAL, Kernel
from opforge.model.groups import Group, Mutation
from opforge.model.library import Library
from opforge.model.model import Model
from opforge.model.operator import Operator
from opforge.model.registration import Registration, Strategy
from opforge.model.types import OPTIONAL_TENSOR, OPTIONAL_TENSOR_LIST, TENSOR, TENSOR_LIST
from opforge.releases.profiles import Release

_DEFAULT_SCOPE = Kernel("").scope


def plan_library(
    model: Model, path: str, release: Release, diagnostics: Diagnostics, ignored_keys: Collection[str] = ()
) -> Library:
    """Raises OpforgeError if the file is no library. Nothing is registered under `ignored_keys`."""
    check_library(model, path, diagnostics)
    diagnostics.raise_on_errors()
    namespace = model.operators[0].schema.namespace
    copies = [(views.view, views.copy) for views in model.views if views.generates_copy and views.copy]
    copy_names = {copy.schema.qualified for _, copy in copies}
    at_home = {
        name: _at_home(operator, name in copy_names)._replace(tags=_tags(operator, name in model.group_of))
        for name, operator in model.by_name.items()
    }

    def moved(operator: Operator) -> Operator:
        return at_home[operator.schema.qualified]

    def moved_group(group: Group) -> Group:
        return Group._make(member and moved(member) for member in group)

    registrations: dict[str, list[Registration]] = {}
    for key, found in model.registrations.items():
        for operator, strategy, kernel, group, _ in () if key in ignored_keys else found:
            if _is_needed(strategy, group, release):
                group = group and moved_group(group)
                owner = group.out if group and strategy is Strategy.STRUCTURED else moved(operator)
                registration = Registration(moved(operator), strategy, kernel and owner.kernels[key], group)
                registrations.setdefault(key, []).append(registration)

    operators = list(at_home.values())
    mutations = [
        mutation._replace(operator=moved(mutation.operator), functional=moved(mutation.functional))
        for mutation in model.mutations
        if mutation.registered and _can_unwrap(mutation)
    ]
    views = _followed_views(registrations)
    rewritten = {mutation.operator.schema.qualified for mutation in mutations}
    rewritten.update(view.operator.schema.qualified for _, view in views)
    warn_of_untraceable_aliasing((at_home[name] for name in at_home if name not in rewritten), diagnostics)
    return Library(
        namespace=namespace,
        operators=operators,
        tags=model.tags,
        descriptions={name: _description(operator) for name, operator in at_home.items()},
        registrations=registrations,
        authored=[
            (key, registration)
            for key, found in registrations.items()
            for registration in found
            if registration.kernel and registration.kernel.scope != _generated_scope(namespace)
        ],
        groups=list(map(moved_group, model.groups)),
        view_copies=[(moved(view), moved(copy)) for view, copy in copies],
        mutations=mutations,
        followed_views=views,
        backend_selected=list(map(moved, model.backend_selected)),
        opaque=list(filter(_is_opaque, operators)),
        shapeless=list(filter(_needs_empty_meta_kernel, operators)),
    )


def kernels_only_under(library: Library, keys: Collection[str]) -> Iterable[tuple[str, Registration]]:
    """The author's kernels that serve those keys and no other, once for each entry that names one."""
    shared = {
        registration.kernel
        for key, found in library.registrations.items()
        if key not in keys
        for registration in found
    }
    for key in keys:
        for registration in library.registrations.get(key, ()):
            if registration.kernel not in shared and key in registration.operator.kernels:
                yield key, registration


def _generated_scope(namespace: str) -> str:
    return f"{namespace_name(namespace)}::generated"


def _at_home(operator: Operator, is_view_copy: bool) -> Operator:
    namespace = operator.schema.namespace

    def scope(key: str, kernel: Kernel) -> str:
        if operator.is_generated or (is_view_copy and key == NON_FUNCTIONAL):
            return _generated_scope(namespace)
        return f"{namespace_name(namespace)}::native" if kernel.scope == _DEFAULT_SCOPE else kernel.scope

    base = operator.structured_inherits
    return operator._replace(
        kernels={key: Kernel(kernel.name, scope(key, kernel)) for key, kernel in operator.kernels.items()},
        is_function=True,
        structured_inherits=f"at::{base}" if base and "::" not in base else base,
    )


def _tags(operator: Operator, is_grouped: bool) -> frozenset[str]:
    """PyTorch rewrites calls on the strength of `inplace` and `out`, so a name alone must not imply them."""
    signature = operator.schema.signature
    holds = {
        "inplace": is_inplace_form(signature),
        # Inductor 2.13 would call it for the functional form, with its arguments repeated or reordered.
        "out": is_out_form(signature) and not is_grouped,
    }
    return frozenset(tag for tag in operator.tags if holds.get(tag, True))


def _is_needed(strategy: Strategy, group: Group | None, release: Release) -> bool:
    if strategy is Strategy.VIA_OUT_OPERATOR:
        # It serves the backends whose out kernel is a plain function, and most libraries have none.
        return group is not None and not group.out.kernels.keys() <= release.structured_keys
    # A library's `shapeless` operators cover this one.
    return strategy is not Strategy.UNCHANGED_META


def _can_unwrap(mutation: Mutation) -> bool:
    """PyTorch rewrites the other writes itself."""
    signature = mutation.operator.schema.signature
    return all(written.type in (TENSOR, TENSOR_LIST) for written in signature.mutated) and all(
        tensor.type in (TENSOR, TENSOR_LIST, OPTIONAL_TENSOR, OPTIONAL_TENSOR_LIST)
        for tensor in signature.tensors
    )


def _followed_views(registrations: Mapping[str, Iterable[Registration]]) -> list[tuple[str, Registration]]:
    by_name = {
        registration.operator.schema.qualified: (key, registration)
        for key in (META, NON_FUNCTIONAL, EXPLICIT)
        for registration in registrations.get(key, ())
        if is_view_of_argument(registration.operator)
    }
    return list(by_name.values())


def _needs_empty_meta_kernel(operator: Operator) -> bool:
    """An explicit composite would run on meta tensors too, and may well read their data."""
    has_shapes = (
        operator.is_structured
        or operator.is_generated
        or not operator.kernels.keys().isdisjoint((META, IMPLICIT))
    )
    return is_shapeless(operator) and not has_shapes and not operator.manual_kernel_registration


def _is_opaque(operator: Operator) -> bool:
    decomposes = operator.kernels and operator.kernels.keys() <= {IMPLICIT, IMPLICIT_NESTED}
    return (
        bool(operator.schema.signature.tensors) and not operator.manual_kernel_registration and not decomposes
    )


def _description(operator: Operator) -> str:
    if operator.is_generated:
        return ""
    span = operator.origin.key("func")
    lines = span.source.lines
    first = next(
        (number for number in reversed(range(span.line)) if lines[number].lstrip().startswith("-")), 0
    )
    comments = takewhile(lambda line: line.startswith("#"), map(str.strip, reversed(lines[:first])))
    return "\n".join(reversed([comment.lstrip("#").removeprefix(" ") for comment in comments])).strip()
