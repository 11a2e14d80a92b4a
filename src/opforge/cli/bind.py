"""`opforge bind`: a C ABI, or OCaml bindings over it."""

from __future__ import annotations

import json
import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opforge.cli.aten_options import add_release, add_source_path
from opforge.cli.output_options import add_force
from opforge.diagnostics import Diagnostic, Diagnostics, fail
from opforge.loading import load_model
from opforge.lowering.c.abi import lower_operators
from opforge.output.writer import write_tree
from opforge.queries.names import select_operators
from opforge.releases.locate import find_aten, installed_root
from opforge.releases.profiles import Release
from opforge.targets.bindings.c.library import c_project
from opforge.targets.bindings.ocaml.library import ocaml_project
from opforge.targets.bindings.ocaml.names import value_names

_MANIFEST_VERSION = 1
# The first is the newer place.
_VERSION_HEADERS = "torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("language", type=str.lower, choices=["c", "ocaml"], help="what to generate")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="the project's folder")
    add_source_path(parser, "-s", "--source-path")
    add_release(parser)
    add_force(parser)
    parser.add_argument(
        "--ops",
        metavar="PATTERN",
        nargs="+",
        action="extend",
        help="bind only these operators, such as add, add.Tensor or 'linalg_*' (default: all)",
    )
    parser.add_argument(
        "--libtorch",
        metavar="DIR",
        help="the PyTorch to build against, with include/ and lib/ (default: the installed one)",
    )
    parser.set_defaults(no_warnings=True)


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    libtorch = _find_libtorch(options.libtorch)
    aten = find_aten(options.source_path or _data_beside(options.libtorch), options.release, diagnostics)
    operators = load_model(aten.operators, aten.tags, aten.release, diagnostics).operators
    chosen = select_operators(operators, options.ops, diagnostics) if options.ops else operators
    functions = lower_operators(chosen, diagnostics)

    manifest = {function.schema.qualified: {"c": function.symbol} for function in functions}
    if options.language == "c":
        files = c_project(functions)
    else:
        names = value_names([operator.schema for operator in operators])
        files = ocaml_project(functions, names)
        for qualified, entry in manifest.items():
            entry["ocaml"] = f"Ops.{names[qualified]}"
    files["manifest.json"] = (
        json.dumps({"version": _MANIFEST_VERSION, "operators": manifest}, indent=1) + "\n"
    )
    # A file of its own, so that neither CMake nor dune needs the path quoted.
    files["libtorch.path"] = f"{libtorch or ''}\n"
    write_tree(options.output, files, options.force)

    if message := _mismatch(libtorch, aten.release):
        diagnostics.add(Diagnostic("note", libtorch, message, "name the PyTorch to use with --libtorch"))
    print(f"{options.output}: bound {len(functions)} of {len(operators)} operators")
    return 0


def _find_libtorch(given: str | None) -> str | None:
    root = installed_root()
    folder = given or (root and os.path.join(root, "torch"))
    if folder and Path(folder, "include/ATen/Operators.h").is_file() and Path(folder, "lib").is_dir():
        return os.path.abspath(folder)
    if given is not None:
        fix = "--libtorch names an unpacked libtorch, or the torch folder of a Python installation"
        fail(given, "this is not a PyTorch: it needs include/ATen/Operators.h and lib/", fix)
    return None


def _data_beside(libtorch: str | None) -> str | None:
    """A wheel keeps its own operator file next to its `torch` folder."""
    folder = libtorch and os.path.join(os.path.dirname(os.path.realpath(libtorch)), "torchgen/packaged/ATen")
    return folder if folder and os.path.isdir(folder) else None


def _mismatch(libtorch: str | None, release: Release) -> str | None:
    if libtorch is None:
        return "PyTorch is not installed, so the build needs LIBTORCH to be set"
    for header in (Path(libtorch, "include", name) for name in _VERSION_HEADERS):
        if header.is_file():
            version = ".".join(re.findall(r"#define TORCH_VERSION_M..OR (\d+)", header.read_text("latin-1")))
            if version and version != release.name:
                return f"this is PyTorch {version}, but the operators are read as {release.name}'s"
    return None
