"""The operators as members of at::Tensor."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from opforge.emit.files import File
from opforge.lowering.cpp.text import schema_comment
from opforge.targets.aten.build import Build
from opforge.targets.aten.function_headers import api_stem


def files(build: Build) -> Iterator[File]:
    yield File("core/TensorBody.h", partial(_tensor_body, build), "core_")


def _tensor_body(build: Build) -> str:
    declarations, definitions = [], []
    for operator in build.model.operators:
        if not operator.is_method:
            continue
        schema, stem = operator.schema, api_stem(operator)
        for suffix, _, prototype, call in build.lowering.methods(operator):
            declarations.append(f"{prototype.returns} {stem}{suffix}({prototype.declaration}) const;")
            definitions.append(
                f"{schema_comment(schema)}inline {prototype.head(f'Tensor::{stem}{suffix}')} const {{\n"
                f"  return at::_ops::{schema.identifier}::call({call});\n}}\n"
            )
    return build.render(
        "TensorBody.h",
        tensor_method_declarations="\n".join(declarations),
        tensor_method_definitions="\n".join(definitions),
    )
