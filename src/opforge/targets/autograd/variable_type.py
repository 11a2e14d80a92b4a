"""VariableType_*.cpp: the kernels under the autograd keys.

The first shard holds no kernels, but the forward formulas and what all kernels call. It alone names
lines of derivatives.yaml, so an edit that moves them leaves the other shards as they were.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from opforge.emit.autograd.kernels import kernel_definition, kernel_name
from opforge.emit.autograd.lines import with_own_lines
from opforge.emit.autograd.tangents import NAMESPACE, tangent_declaration, tangent_definition
from opforge.emit.autograd_build import GENERATED, AutogradBuild, sharded
from opforge.emit.files import File
from opforge.emit.support_headers import with_includes, with_support
from opforge.emit.writer import function, namespace, struct
from opforge.model.derivatives import Tangent
from opforge.model.formulas import DEFAULT
from opforge.model.operator import Operator

_REDISPATCH_HEADER = "#include <ATen/RedispatchFunctions.h>\n"


class _Kernel(NamedTuple):
    key: str
    operator: Operator
    # Both are empty where the boxed fallback runs.
    name: str = ""
    definition: str = ""
    tangents: Sequence[Tangent] = ()


def files(build: AutogradBuild) -> Iterator[File]:
    yield File(f"{GENERATED}VariableType.h", partial(build.render, "VariableType.h"))
    count = build.facts.variable_type_shards
    yield from sharded("VariableType", count, partial(_kernels, build), partial(_source, build))


def _kernels(build: AutogradBuild) -> Iterator[tuple[int, _Kernel]]:
    def shard(operator: Operator) -> int:
        return 1 + build.signature_checksum(operator) % (build.facts.variable_type_shards - 1)

    for one in build.derivatives.recordings:
        definition = kernel_definition(one, build.home, build.facts)
        tangents = one.tangents if one.records else ()
        yield shard(one.operator), _Kernel(one.key, one.operator, kernel_name(one), definition, tangents)
    for operator in build.derivatives.not_implemented:
        yield shard(operator), _Kernel(DEFAULT, operator)


def _source(build: AutogradBuild, kernels: Sequence[_Kernel], suffix: str) -> str:
    registrations = [_registrations(key, kernels) for key in build.derivatives.keys]
    text = build.render(
        "VariableType.cpp",
        type_derived_method_definitions="\n".join([kernel.definition for kernel in kernels if kernel.name]),
        wrapper_registrations="\n".join(filter(None, registrations)),
    )
    if "at::redispatch" not in text:
        # Kernels call the operators' structs. These thousands of functions would cost each shard seconds.
        text = text.replace(_REDISPATCH_HEADER, "")

    defines_shared = suffix in ("_0", "Everything")
    text = with_support(text, "RecordImpl.h" if defines_shared else "Record.h", "Register.h")
    if called := {tangent.name: tangent for kernel in kernels for tangent in kernel.tangents}:
        declarations = [tangent_declaration(tangent, build.home) for tangent in called.values()]
        text = with_includes(text, _in_namespace(declarations))
    if not defines_shared:
        return text
    tangents = {
        one.name: one for each in build.derivatives.recordings if each.records for one in each.tangents
    }
    text += "\n" + _in_namespace([tangent_definition(tangent, build.home) for tangent in tangents.values()])
    return with_own_lines(text, f"torch/csrc/{GENERATED}VariableType{suffix}.cpp")


def _in_namespace(functions: list[str]) -> str:
    return namespace("torch::autograd", namespace(f"{NAMESPACE} C10_HIDDEN", "\n".join(functions)))


def _registrations(key: str, kernels: Sequence[_Kernel]) -> str:
    mine = [kernel for kernel in kernels if kernel.key == key]
    statements = [
        f'opforge::impl(m, "{kernel.operator.schema.key}", &VariableType::{kernel.name});'
        for kernel in mine
        if kernel.name
    ]
    if names := [f'"{kernel.operator.schema.key}",' for kernel in mine if not kernel.name]:
        statements += (
            struct("static constexpr const char* not_implemented[] =", [*names, "nullptr,"]).rstrip(),
            "ad::register_not_implemented(m, not_implemented);",
        )
    head = f"TORCH_LIBRARY_IMPL(aten, {'Autograd' if key == DEFAULT else key}, m)"
    return function(head, statements) if statements else ""
