"""The header of the operators, and their definitions."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from opforge.emit.writer import block
from opforge.lowering.c.abi import STATUS, CFunction
from opforge.targets.bindings.c.text import NOTICE, comment, read_project, with_arguments


def c_project(functions: Sequence[CFunction]) -> dict[str, str]:
    return read_project(Path(__file__).with_name("project")) | {
        "include/opforge/aten.h": _header(functions),
        "src/operators.cpp": _source(functions),
    }


def _head(function: CFunction, start: str, end: str) -> str:
    return with_arguments(f"{start}{STATUS} {function.symbol}", function.declarations or ["void"], end)


def _header(functions: Sequence[CFunction]) -> str:
    declarations = [f"{comment(str(each.schema))}\n{_head(each, 'OPF_API ', ';')}" for each in functions]
    parts = [
        comment(f"{NOTICE} types.h gives the rules for errors and ownership."),
        '#ifndef OPFORGE_ATEN_H\n#define OPFORGE_ATEN_H\n\n#include "runtime.h"',
        '#ifdef __cplusplus\nextern "C" {\n#endif',
        *declarations,
        "#ifdef __cplusplus\n}\n#endif",
        "#endif\n",
    ]
    return "\n\n".join(parts)


def _source(functions: Sequence[CFunction]) -> str:
    includes = '#include <ATen/Operators.h>\n#include <opforge/aten.h>\n\n#include "call.h"'
    return "\n\n".join([f"// {NOTICE}\n{includes}", *map(_definition, functions)]) + "\n"


def _definition(function: CFunction) -> str:
    arguments = [
        f"at::_ops::{function.schema.struct}::call",
        f"opforge::into({', '.join([result.name for result in function.results])})",
        *[parameter.name for parameter in function.parameters],
    ]
    return block(_head(function, "", ""), [with_arguments("return opforge::call", arguments, ";")])
