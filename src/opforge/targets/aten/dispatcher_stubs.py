"""Operators_N.cpp: the bodies of `call` and `redispatch`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from opforge.emit.files import File
from opforge.emit.support_headers import with_support
from opforge.lowering.cpp.conventions import Lowering
from opforge.lowering.cpp.text import function, includes, schema_comment
from opforge.model.configuration import StaticRoute
from opforge.model.dispatch import COMPOSITE_KEYS
from opforge.model.operator import Operator
from opforge.model.registration import Registration
from opforge.targets.aten.build import Build, operator_headers
from opforge.targets.aten.operator_headers import with_key_set

_FAMILY = "Operators"


def files(build: Build) -> Iterator[File]:
    for number in range(build.shard_count(_FAMILY)):
        yield File(f"{_FAMILY}_{number}.cpp", partial(_shard, build, number))


def _shard(build: Build, number: int) -> str:
    operators = build.shard(_FAMILY, number, build.model.operators, lambda operator: operator)
    backends, routes = build.config.static_backends, build.config.static_routes
    static_keys = [*backends, *COMPOSITE_KEYS] if backends else []
    source = build.render(
        "Operators.cpp",
        operator_headers=includes(operator_headers(operators, "_ops")),
        static_dispatch_extra_headers=includes(f"ATen/{key}Functions.h" for key in static_keys),
        definitions="\n".join(
            [stubs(operator, build.lowering, routes.get(operator.schema.qualified)) for operator in operators]
        ),
    )
    return with_support(source, "Dispatch.h")


def stubs(operator: Operator, lowering: Lowering, route: StaticRoute | None = None) -> str:
    name, prototype = operator.schema.identifier, lowering.dispatcher(operator)
    stub = f"opforge::Stub<{name}::schema>"
    arguments = f"{prototype.names}{prototype.names and ', '}_{name}_handle"
    if route:
        call = function(prototype.head(f"{name}::call"), _static_call(operator, route, lowering))
    else:
        call = f"{prototype.returns} {name}::call({prototype.definition}) {{\n  return {stub}::call({arguments});\n}}\n"
    return (
        f"{schema_comment(operator.schema)}"
        f"static opforge::Handle _{name}_handle{{{name}::name, {name}::overload_name}};\n"
        f"{call}"
        f"{prototype.returns} {name}::redispatch({with_key_set(prototype.definition)}) {{\n"
        f"  return {stub}::redispatch(dispatchKeySet, {arguments});\n}}\n"
    )


def _static_call(operator: Operator, route: StaticRoute, lowering: Lowering) -> list[str]:
    schema, form = operator.schema, lowering.api(operator)[-1]

    def call(key: str, registration: Registration) -> str:
        return (
            f"return {registration.home}::{key.lower()}::{schema.stem}{form.suffix}({form.prototype.names});"
        )

    if len(route.backends) == 1:
        return [call(*next(iter(route.backends.items())))]
    if route.fallback:
        otherwise = call(*route.fallback)
    else:
        otherwise = (
            f'TORCH_CHECK(false, "Static dispatch does not support {schema.qualified} for these backends");'
        )
    if not route.backends:
        return [otherwise]
    return [
        f"switch (c10::highestPriorityBackendTypeId({key_set_of_call(operator)})) {{",
        *(
            f"  case c10::DispatchKey::{key}:\n    {call(key, found)}"
            for key, found in route.backends.items()
        ),
        f"  default:\n    {otherwise}",
        "}",
    ]


def key_set_of_call(operator: Operator) -> str:
    """The dispatch keys that a call's options and tensors ask for."""
    signature = operator.schema.signature
    sets = (
        ["c10::DispatchKeySet(c10::computeDispatchKey(dtype, layout, device))"] if signature.options else []
    )
    if signature.tensors:
        sets.append(
            f"c10::detail::multi_dispatch_key_set({', '.join(tensor.name for tensor in signature.tensors)})"
        )
    return " | ".join(sets) or "c10::DispatchKeySet()"
