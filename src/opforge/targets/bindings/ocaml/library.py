"""The files of the dune project."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from opforge.lowering.c.abi import CFunction
from opforge.targets.bindings.c.library import c_project
from opforge.targets.bindings.c.text import read_project
from opforge.targets.bindings.ocaml.modules import implementation, interface
from opforge.targets.bindings.ocaml.stubs import stubs_source


def ocaml_project(functions: Sequence[CFunction], names: Mapping[str, str]) -> dict[str, str]:
    c_files = {f"c/{path}": text for path, text in c_project(functions).items() if path != "CMakeLists.txt"}
    return {
        **read_project(Path(__file__).with_name("project")),
        **c_files,
        "src/ops.mli": interface(functions, names),
        "src/ops.ml": implementation(functions, names),
        "src/ops_stubs.c": stubs_source(functions),
    }
