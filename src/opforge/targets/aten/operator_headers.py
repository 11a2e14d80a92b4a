"""The structs in `at::_ops`, which name each overload and declare its dispatcher stubs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from opforge.emit.files import File
from opforge.lowering.cpp.conventions import Lowering
from opforge.lowering.cpp.text import includes, string_literal
from opforge.model.operator import Operator
from opforge.targets.aten.build import Build, operator_headers


def files(build: Build) -> Iterator[File]:
    methods = [operator for operator in build.model.operators if operator.is_method]
    if build.config.per_operator_headers:
        for root, operators in build.by_root.items():
            yield File(f"ops/{root}_ops.h", partial(_per_operator, build, operators), "ops_")
        yield _aggregate(build, "MethodOperators", operator_headers(methods, "_ops"), ())
        yield _aggregate(build, "Operators", operator_headers(build.model.operators, "_ops"), ())
    else:
        others = [operator for operator in build.model.operators if not operator.is_method]
        yield _aggregate(build, "MethodOperators", (), methods)
        yield _aggregate(build, "Operators", ["ATen/MethodOperators.h"], others)


def _per_operator(build: Build, operators: Iterable[Operator]) -> str:
    return build.render("Operator.h", declarations=operator_structs(operators, build.lowering))


def _aggregate(build: Build, name: str, headers: Iterable[str], operators: Iterable[Operator]) -> File:
    def text() -> str:
        values = {
            f"{name}_includes": includes(headers),
            f"{name}_declarations": operator_structs(operators, build.lowering),
        }
        return build.render(f"{name}.h", **values)

    return File(f"{name}.h", text)


def operator_structs(operators: Iterable[Operator], lowering: Lowering, export: str = "TORCH_API") -> str:
    structs = []
    for operator in operators:
        schema, prototype = operator.schema, lowering.dispatcher(operator)
        structs.append(
            f"struct {export} {schema.identifier} {{\n"
            f"  using schema = {prototype.function_type};\n"
            "  using ptr_schema = schema*;\n"
            f'  static constexpr const char* name = "{schema.namespace}::{schema.stem}";\n'
            f'  static constexpr const char* overload_name = "{schema.overload_name}";\n'
            f"  static constexpr const char* schema_str = {string_literal(schema.text)};\n"
            f"  static {prototype.returns} call({prototype.definition});\n"
            f"  static {prototype.returns} redispatch({with_key_set(prototype.definition)});\n"
            "};\n"
        )
    return "\n".join(structs)


def with_key_set(parameters: str) -> str:
    return (
        f"c10::DispatchKeySet dispatchKeySet, {parameters}"
        if parameters
        else "c10::DispatchKeySet dispatchKeySet"
    )
