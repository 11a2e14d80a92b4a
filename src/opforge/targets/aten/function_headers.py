"""The functions in `at::` and `at::redispatch::`, which forward to the dispatcher stubs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from opforge.emit.files import File
from opforge.lowering.cpp.conventions import Lowering
from opforge.lowering.cpp.text import includes, schema_comment
from opforge.model.operator import Operator
from opforge.targets.aten.build import Build, operator_headers
from opforge.targets.aten.operator_headers import with_key_set


def files(build: Build) -> Iterator[File]:
    if build.config.per_operator_headers:
        for root, operators in build.by_root.items():
            yield File(f"ops/{root}.h", partial(_per_operator, build, root, operators), "ops_")
    yield File("Functions.h", partial(_aggregate, build))
    yield File("RedispatchFunctions.h", partial(_redispatch, build))


def _per_operator(build: Build, root: str, operators: Sequence[Operator]) -> str:
    static_headers = ""
    if routes := build.config.static_routes:
        found = filter(None, (routes.get(operator.schema.qualified) for operator in operators))
        keys = (key for route in found for key in route.header_keys)
        static_headers = includes(f"ATen/ops/{root}_{key.lower()}_dispatch.h" for key in keys)
    return build.render(
        "Function.h",
        static_dispatch_ops_headers=static_headers,
        operator_includes=f"#include <ATen/ops/{root}_ops.h>",
        function_definitions=functions(operators, build.lowering),
    )


def _aggregate(build: Build) -> str:
    operators = build.model.operators
    if build.config.per_operator_headers:
        headers, definitions = operator_headers(operators, ""), ""
    else:
        headers, definitions = ["ATen/Operators.h"], functions(operators, build.lowering)
    return build.render(
        "Functions.h", Functions_includes=includes(headers), Functions_declarations=definitions
    )


def api_stem(operator: Operator) -> str:
    """A hand-written function has the plain name of a manually bound operator."""
    return f"__dispatch_{operator.schema.stem}" if operator.manual_cpp_binding else operator.schema.stem


def functions(
    operators: Iterable[Operator], lowering: Lowering, callee: str = "at::_ops::{}", inline: str = "inline"
) -> str:
    """`callee` is the class whose `call` they forward to, with a place for the overload's identifier."""
    parts = []
    for operator in operators:
        schema, stem = operator.schema, api_stem(operator)
        stub = f"{callee.format(schema.identifier)}::call"
        forms = lowering.api(operator)
        if operator.is_function:
            comment = schema_comment(schema)
            for suffix, _, prototype, call in forms:
                parts.append(
                    f"{comment}{inline} {prototype.returns} {stem}{suffix}({prototype.declaration}) {{\n"
                    f"  return {stub}({call});\n}}\n"
                )
        if schema.signature.has_symint:
            # Code that is generic over int64_t and SymInt picks its overload by a template argument.
            templates = [
                "template <typename T, typename = "
                f"std::enable_if_t<std::is_same_v<T, {'c10::SymInt' if symint else 'int64_t'}>>>\n"
                f"{prototype.returns} {stem}{suffix.removeprefix('_symint')}({prototype.declaration}) {{\n"
                f"  return {stub}({call});\n}}\n"
                for suffix, symint, prototype, call in forms
            ]
            parts.append(f"namespace symint {{\n{''.join(templates)}}} // namespace symint\n")
    return "\n".join(parts)


def _redispatch(build: Build) -> str:
    parts = []
    for operator in build.model.operators:
        schema, stem = operator.schema, api_stem(operator)
        comment = schema_comment(schema)
        for suffix, _, prototype, call in build.lowering.api(operator):
            parts.append(
                f"{comment}inline {prototype.returns} {stem}{suffix}({with_key_set(prototype.declaration)}) {{\n"
                f"  return at::_ops::{schema.identifier}::redispatch(dispatchKeySet{call and ', '}{call});\n}}\n"
            )
    return build.render("RedispatchFunctions.h", function_redispatch_definitions="\n".join(parts))
